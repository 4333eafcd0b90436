"""Models, with their names, versions, aliases and evaluations."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from app.errors import Conflict, InvalidRequest, NotFound, StorageFull, Unavailable
from app.store import names
from app.store.blobs import Blobs
from app.store.database import Database, to_datetime
from app.store.paging import Page, read_page
from app.store.schema import aliases, counters, evaluations, models

_REVISION = "model changes"


@dataclass(frozen=True)
class Contents:
    """The blobs of a model. An imported one has only its predictor, and a job only data."""

    predictor: str | None = None
    findings: str | None = None
    dataset: str | None = None  # column types and labels
    rows: list[str] = field(default_factory=list)  # the first upload, then each appended one

    def blob_ids(self) -> list[str]:
        return [*filter(None, (self.predictor, self.findings, self.dataset)), *self.rows]


@dataclass(frozen=True)
class NewModel:
    name: str | None
    contents: Contents
    options: dict[str, Any]  # as requested, for refits to inherit
    description: dict[str, Any]  # what the API shows


@dataclass(frozen=True)
class ModelRecord(NewModel):
    id: str
    version: int | None
    created_at: datetime
    aliases: list[str]
    evaluations: list[dict[str, Any]]

    @property
    def has_data(self) -> bool:
        return bool(self.contents.rows)


class Models:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database, self._blobs = database, blobs

    def revision(self) -> int:
        """A number that grows whenever a reference may have changed its meaning."""
        rows = self._database.query(sa.select(counters.c.value).where(counters.c.name == _REVISION))
        return int(rows[0].value) if rows else 0

    def resolve(self, reference: str) -> str:
        """The id of the model that an id, NAME, NAME@3, NAME@latest or NAME@ALIAS means now."""
        with self._database.transaction() as connection:
            return str(_find(connection, reference, models.c.id).id)

    def get(self, reference: str) -> ModelRecord:
        with self._database.transaction() as connection:
            return _records(connection, [_find(connection, reference, *models.c)])[0]

    def page(self, name: str | None, limit: int, cursor: str | None) -> Page[ModelRecord]:
        """Descriptions lack `columns` here, which can run to megabytes."""
        brief = (column for column in models.c if column is not models.c.description)
        select = sa.select(*brief, models.c.summary.label("description"))
        if name is not None:
            select = select.where(_is(models.c.name, name))
        with self._database.transaction() as connection:
            page = read_page(connection, select, limit, cursor)
            return Page(_records(connection, page.items), page.next_cursor)

    def existing(self, model_ids: Collection[str]) -> set[str]:
        select = sa.select(models.c.id).where(models.c.id.in_(model_ids))
        return {row.id for row in self._database.query(select)}

    def versions(self, name: str) -> list[int]:
        select = sa.select(models.c.version).where(_is(models.c.name, name))
        return sorted(row.version for row in self._database.query(select))

    def add(self, connection: sa.Connection, model: NewModel) -> str:
        """Publish a model as its name's next version, within an exclusive transaction."""
        model_id = names.new_id("model")
        version = model.name and self._database.count_up(connection, f"versions of {model.name}")
        row = {
            "id": model_id,
            "name": model.name,
            "version": version,
            "contents": asdict(model.contents),
            "options": model.options,
            "summary": {key: part for key, part in model.description.items() if key != "columns"},
            "description": model.description,
        }
        connection.execute(models.insert().values(created_at=self._database.now), row)
        self._blobs.claim(connection, model_id, model.contents.blob_ids())
        self._database.count_up(connection, _REVISION)
        return model_id

    def delete(self, reference: str) -> None:
        """Delete a model, and any data that nothing else uses."""
        with self._database.exclusive() as connection:
            model = _find(connection, reference, models.c.id, models.c.name, models.c.version)
            if not names.is_fixed(reference):
                raise InvalidRequest(
                    f"{reference!r} can move to another version, so a retry could delete that too. "
                    f"Delete '{model.name}@{model.version}' or the model's id."
                )
            pointing = sa.select(aliases.c.alias).where(aliases.c.model_id == model.id)
            if alias := connection.scalar(pointing):
                raise Conflict(f"The alias {alias!r} points at this model. Move or remove it.")
            connection.execute(models.delete().where(models.c.id == model.id))
            self._blobs.release(connection, model.id)
            self._database.count_up(connection, _REVISION)
        with suppress(Unavailable, StorageFull):  # the model is gone, and workers purge too
            self._blobs.purge()

    def set_alias(self, name: str, alias: str, version: int) -> str:
        """Returns the id of the model that the alias now points at."""
        names.check_alias(alias)
        with self._database.exclusive() as connection:
            model_id = str(_find(connection, f"{name}@{version}", models.c.id).id)
            connection.execute(_delete_alias(name, alias))
            connection.execute(aliases.insert().values(name=name, alias=alias, model_id=model_id))
            self._database.count_up(connection, _REVISION)
        return model_id

    def remove_alias(self, name: str, alias: str) -> None:
        with self._database.exclusive() as connection:
            if not connection.execute(_delete_alias(name, alias)).rowcount:
                raise NotFound(f"{name[:120]!r} has no alias {alias[:120]!r}.")
            self._database.count_up(connection, _REVISION)

    def add_evaluation(self, model_id: str, result: dict[str, Any]) -> dict[str, Any]:
        with self._database.exclusive() as connection:
            _find(connection, model_id, models.c.id)
            insert = evaluations.insert().values(
                model_id=model_id, created_at=self._database.now, result=result
            )
            return _evaluation(connection.execute(insert.returning(evaluations)).one())


def _is(column: sa.Column[str], word: str) -> sa.ColumnElement[bool]:
    # Text of any other shape matches nothing, and Postgres would refuse a NUL in it.
    return column == word if names.WORD.fullmatch(word) else sa.false()


def _delete_alias(name: str, alias: str) -> sa.Delete:
    return aliases.delete().where(_is(aliases.c.name, name), _is(aliases.c.alias, alias))


def _find(connection: sa.Connection, reference: str, *columns: sa.Column[Any]) -> sa.Row[Any]:
    name, at, tag = reference.partition("@")
    named = _is(models.c.name, name)
    aliased = models.c.id.in_(
        sa.select(aliases.c.model_id).where(
            _is(aliases.c.name, name), _is(aliases.c.alias, tag if at else "default")
        )
    )
    if names.MODEL_ID.fullmatch(reference):
        meanings = [models.c.id == reference]
    elif names.VERSION.fullmatch(tag):
        meanings = [named & (models.c.version == int(tag))]
    elif tag == "latest":
        meanings = [named]
    else:
        meanings = [aliased] if at else [aliased, named]
    for meaning in meanings:
        newest = sa.select(*columns).where(meaning).order_by(models.c.version.desc()).limit(1)
        if row := connection.execute(newest).first():
            return row
    raise NotFound(f"There is no model {reference[:220]!r}. GET /models lists those there are.")


def _records(connection: sa.Connection, rows: list[sa.Row[Any]]) -> list[ModelRecord]:
    ids = [row.id for row in rows]
    aliases_of, evaluations_of = defaultdict(list), defaultdict(list)
    for row in connection.execute(aliases.select().where(aliases.c.model_id.in_(ids))):
        aliases_of[row.model_id].append(row.alias)
    select = evaluations.select().where(evaluations.c.model_id.in_(ids))
    for row in connection.execute(select.order_by(evaluations.c.number)):
        evaluations_of[row.model_id].append(_evaluation(row))
    return [
        ModelRecord(
            id=row.id,
            name=row.name,
            version=row.version,
            created_at=to_datetime(row.created_at),
            contents=Contents(**row.contents),
            options=row.options,
            description=row.description,
            aliases=sorted(aliases_of[row.id]),
            evaluations=evaluations_of[row.id],
        )
        for row in rows
    ]


def _evaluation(row: sa.Row[Any]) -> dict[str, Any]:
    return {**row.result, "created_at": to_datetime(row.created_at)}
