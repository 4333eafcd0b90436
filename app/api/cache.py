"""Models held in memory, so that a prediction never waits for the database."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from app.errors import NotFound, Unavailable
from app.store import Store
from app.store.names import is_fixed
from app.store.predictor import Predictor, load_predictor


@dataclass
class Served:
    id: str
    name: str | None
    version: int | None
    predictor: Predictor
    last_used: float


class ModelCache:
    """Keeps the most recently used models within `budget` bytes, and what references mean.

    Meanings are as of the last `refresh`, so they outlast a database outage.
    """

    def __init__(self, store: Store, budget: int) -> None:
        self._store, self._budget = store, budget
        self._ids: dict[str, str] = {}  # by reference
        self._served: dict[str, Served] = {}  # by id
        self._revision = -1
        self._changing = threading.Lock()
        self._loading = threading.Lock()  # so that a burst of requests loads a model once

    @property
    def nbytes(self) -> int:
        return sum(served.predictor.nbytes for served in list(self._served.values()))

    def peek(self, reference: str) -> Served | None:
        """The model, if it is at hand. This takes no lock and never waits."""
        if served := self._served.get(self._ids.get(reference, "")):
            served.last_used = time.monotonic()
        return served

    def get(self, reference: str) -> Served:
        """The model that `reference` means now, or meant last if the database is down."""
        try:
            self.refresh()
        except Unavailable:
            if served := self.peek(reference):
                return served
            raise
        if served := self.peek(reference):
            return served
        with self._loading:
            model_id = self._store.models.resolve(reference)
            served = self._served.get(model_id) or self._load(model_id)
            self._keep(served, reference)
        return served

    def refresh(self) -> None:
        """Catch up with deletes, new versions and moved aliases."""
        with self._changing:
            if not self._served or (revision := self._store.models.revision()) == self._revision:
                return
            alive = self._store.models.existing(list(self._served))
            ids = {}
            for reference, model_id in self._ids.items():
                with suppress(NotFound):
                    fixed = is_fixed(reference)
                    ids[reference] = model_id if fixed else self._store.models.resolve(reference)
            self._hold({id_: served for id_, served in self._served.items() if id_ in alive}, ids)
            self._revision = revision

    def _load(self, model_id: str) -> Served:
        record = self._store.models.get(model_id)
        predictor = load_predictor(self._store, record)
        return Served(record.id, record.name, record.version, predictor, time.monotonic())

    def _keep(self, served: Served, reference: str) -> None:
        with self._changing, suppress(NotFound):
            # Asked again under the lock, since a refresh may have come and gone during the load.
            ids = self._ids | {reference: self._store.models.resolve(reference)}
            if ids[reference] != served.id or served.predictor.nbytes > self._budget:
                return
            ids[served.id] = served.id
            if served.name:
                ids[f"{served.name}@{served.version}"] = served.id
            kept, room = {}, self._budget
            served.last_used = time.monotonic()
            candidates = (self._served | {served.id: served}).values()
            for other in sorted(candidates, key=lambda other: -other.last_used):
                if (room := room - other.predictor.nbytes) >= 0:
                    kept[other.id] = other
            self._hold(kept, ids)

    def _hold(self, served: dict[str, Served], ids: dict[str, str]) -> None:
        # Whole dictionaries are swapped in, so that `peek` never sees one half changed.
        self._ids = {reference: id_ for reference, id_ in ids.items() if id_ in served}
        self._served = served
