"""Which workers are alive."""

import sqlalchemy as sa

from app.store.database import Database
from app.store.schema import workers


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._alive = workers.c.expires_at > database.now

    def beat(self, worker_id: str, seconds: float, memory_limit: int) -> None:
        """Vouch for a worker for the next `seconds`."""
        state = {"expires_at": self._database.now + seconds, "memory_limit": memory_limit}
        insert = self._database.dialect.insert(workers).values(id=worker_id, **state)
        self._database.change(insert.on_conflict_do_update(index_elements=["id"], set_=state))

    def retire(self, worker_id: str) -> None:
        self._database.change(workers.delete().where(workers.c.id == worker_id))

    def retire_silent(self) -> list[str]:
        silent = workers.delete().where(~self._alive).returning(workers.c.id)
        return [row.id for row in self._database.query(silent)]

    def known(self) -> set[str]:
        """Those not retired, however long they have been silent."""
        return {row.id for row in self._database.query(sa.select(workers.c.id))}

    def count(self) -> int:
        return len(self._database.query(sa.select(workers.c.id).where(self._alive)))

    def largest_memory_limit(self) -> int | None:
        select = sa.select(sa.func.max(workers.c.memory_limit)).where(self._alive)
        limit: int | None = self._database.query(select)[0][0]
        return limit
