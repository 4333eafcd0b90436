"""First uploads → a typed table and its description."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import polars as pl

from app.errors import InvalidData, InvalidRequest, Notice
from app.tables.cells.faults import listing, quote
from app.tables.cells.readings import unanimous
from app.tables.cells.vectors import holds_numbers, usual_size
from app.tables.cells.words import as_text, fold
from app.tables.converting import Converter, check_ids
from app.tables.dataset import Dataset
from app.tables.encoding.sizes import estimate_size
from app.tables.formats import read_source
from app.tables.formats.raw import Raw, Wanted
from app.tables.inferring import infer_column
from app.tables.matching import Header, Positions, match
from app.tables.options import ColumnType, Limits, ReadOptions, Source, Uploads
from app.tables.roles import TARGET_NAMES, assign_roles
from app.tables.schema import Column, LeftOut, Schema
from app.tables.screening import doubts, require_features, screen
from app.tables.table import Table, concatenate
from app.tables.targets import LabelColumn


def read_dataset(uploads: Uploads, options: ReadOptions, limits: Limits) -> tuple[Dataset, Table]:
    raws = _read_uploads(uploads, options, limits)
    labeled, unlabeled = raws[0], raws[1] if len(raws) > 1 else None
    schema = assign_roles(labeled, unlabeled, options)
    given = given_types(Header(labeled.names, labeled.source), options)
    positions = _locate(raws, schema)
    warnings: list[Notice] = []
    schema = _with_types(schema, raws, positions, given, warnings)
    for column in schema.of_type("vector"):
        limits.check("features", column.size, f"The column {quote(column.name)}")
    shape = tuple(options.image_shape) if options.image_shape else labeled.image_shape
    schema = replace(schema, date_order=options.date_order, image_shape=shape)

    converters = [
        Converter(raw, schema, at, limits) for raw, at in zip(raws, positions, strict=True)
    ]
    for converter in converters:
        converter.decimal = converter.decimal or options.decimal
    schema = replace(
        schema,
        decimal=options.decimal or unanimous(converter.decimal for converter in converters),
        date_order=options.date_order or unanimous(c.date_order for c in converters),
    )
    table = join_uploads(converters, schema, None)
    warnings += [notice for raw in raws for notice in raw.warnings]

    target = LabelColumn(converters[0], schema.target)
    labels = target.read_first(options, schema.decimal)
    settled = target.missing or options.missing_labels is not None
    missing = tuple(target.missing) if settled else None
    schema = replace(screen(table, set(given)), task=labels.task, missing_labels=missing)
    check_image_shape(schema)
    table = table.select(schema)
    warnings += target.warnings + (doubts(table, labels, set(given)) if schema.named else [])
    return Dataset(schema, labels, table.n_rows, *estimate_size(table), tuple(warnings)), table


def given_types(header: Header, options: ReadOptions) -> dict[str, ColumnType]:
    types = options.column_types.items()
    return {header.names[header.require(name, "column_types")]: kind for name, kind in types}


def join_uploads(converters: Sequence[Converter], schema: Schema, ids: pl.Series | None) -> Table:
    """One table of the uploads, whose ids must differ from each other and from `ids`."""
    tables = []
    for converter in converters:
        raw, table = converter.raw, converter.table(schema)
        if schema.id_column:
            if table.ids is None:
                raise InvalidData(f"{raw.source} lacks the id column {quote(schema.id_column)}.")
            check_ids(raw, schema.id_column, table.ids, ids)
            ids = table.ids if ids is None else pl.concat([ids, table.ids])
        tables.append(table)
    converters[0].limits.check("rows", sum(table.n_rows for table in tables), "The data")
    return concatenate(tables)


def unused_labels(raw: Raw, positions: Positions, schema: Schema) -> list[Notice]:
    """A warning if rows sent as unlabeled have labels."""
    place = positions.get(schema.target or "")
    cells = raw.column(place) if isinstance(place, int) else raw.labels
    if cells is None or as_text(cells).drop_nulls().n_unique() < 2:
        return []
    message = f"{raw.source} was sent as unlabeled, so its labels were not used."
    return [Notice("unused-labels", message)]


def check_image_shape(schema: Schema) -> None:
    if not schema.image_shape:
        return
    if others := [column.name for column in schema.of_type("category", "text", "date")]:
        raise InvalidRequest(
            f"`image_shape` needs rows of numbers alone. Put {listing(others)} in `ignore`."
        )
    if math.prod(schema.image_shape) != schema.width:
        raise InvalidRequest(
            f"`image_shape` {list(schema.image_shape)} makes {math.prod(schema.image_shape):,} "
            f"numbers, but a row has {schema.width:,}. Correct it, or `ignore` the extra columns."
        )


def _read_uploads(uploads: Uploads, options: ReadOptions, limits: Limits) -> list[Raw]:
    """The labeled rows, then any unlabeled ones."""
    if uploads.labeled is None:
        raise InvalidRequest(
            "`labeled` is missing. Send a file or rows with at least a few labels."
        )
    roles = [name for name in (options.target, options.id_column) if name]
    words = [name for name, kind in options.column_types.items() if kind != "number"]
    verbatim = set(map(fold, roles + words)) | (set() if options.target else TARGET_NAMES)
    names = frozenset(map(fold, [*verbatim, *options.ignore, *options.column_types]))
    wanted = Wanted(limits, names, verbatim.__contains__)
    others = [read_source(uploads.unlabeled, wanted)] if uploads.unlabeled else []
    others = [raw for raw in others if raw.n_rows]
    if others and others[0].named and not options.target:
        # Any column that is not filled in the unlabeled rows may turn out to be the target.
        cells = zip(others[0].names, others[0].columns, strict=True)
        filled = {fold(name) for name, column in cells if column.count()} - verbatim
        wanted = Wanted(limits, names | filled, lambda name: name not in filled)
    labeled = read_source(uploads.labeled, wanted, uploads.labels)
    if not labeled.n_rows:
        raise InvalidData(f"{labeled.source} has no rows. Send at least a few labeled ones.")
    if others and others[0].lines is not None and labeled.named and not others[0].named:
        # Its header may be one of numbers, such as years, which only the labeled names reveal.
        wanted = Wanted(limits, frozenset(map(fold, labeled.names)), verbatim.__contains__)
        others = [read_source(cast(Source, uploads.unlabeled), wanted)]
    return [labeled, *(raw for raw in others if raw.n_rows)]


def _locate(raws: list[Raw], schema: Schema) -> list[Positions]:
    labeled, *others = raws
    own: Positions = {name: position for position, name in enumerate(labeled.names)}
    if labeled.is_sparse:
        own = {"X": range(labeled.width)}
    elif others and not others[0].named and labeled.matrix is None:
        # An array may hold the numbers of a vector column, written out.
        columns = [
            _sized(column, labeled.column(labeled.names.index(column.name)))
            for column in schema.columns
        ]
        schema = replace(schema, columns=tuple(columns))
    positions = [own, *(match(raw, schema) for raw in others)]
    for raw, found in zip(others, positions[1:], strict=True):
        raw.warnings += unused_labels(raw, found, schema)
        if raw.named and (extra := _unmatched(raw, found, schema)):
            message = f"Only {raw.source} has {listing(extra)}, so it was not used."
            raw.warnings.append(Notice("extra-columns", message))
    return positions


def _sized(column: Column, cells: pl.Series) -> Column:
    return Column(column.name, "vector", usual_size(cells)) if holds_numbers(cells) else column


def _unmatched(raw: Raw, positions: Positions, schema: Schema) -> list[str]:
    used = set(positions.values())
    known = set(map(fold, ["", *schema.layout, *(column.name for column in schema.left_out)]))
    return [name for at, name in enumerate(raw.names) if at not in used and fold(name) not in known]


def _with_types(
    schema: Schema,
    raws: list[Raw],
    positions: list[Positions],
    given: dict[str, ColumnType],
    warnings: list[Notice],
) -> Schema:
    if raws[0].is_sparse or (raws[0].matrix is not None and not given):
        return require_features(schema)
    found: list[Any] = []
    for column in schema.columns:
        places = zip(raws, (at[column.name] for at in positions), strict=True)
        parts = [raw.column(place) for raw, place in places if isinstance(place, int)]
        result = infer_column(column.name, parts, given.get(column.name), warnings)
        # Rows without names keep their width, so that later ones can be matched by position.
        found.append(result if schema.named or any(p.count() for p in parts) else column)
    columns = tuple(result for result in found if isinstance(result, Column))
    left_out = schema.left_out + tuple(result for result in found if isinstance(result, LeftOut))
    return require_features(replace(schema, columns=columns, left_out=left_out))
