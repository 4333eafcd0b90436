"""The next version of stored data: new labels, appended rows, fewer columns."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from app.errors import InvalidData, InvalidRequest, Notice
from app.tables.cells.faults import listing, quote
from app.tables.cells.words import fold, text_of
from app.tables.converting import Converter
from app.tables.dataset import Dataset
from app.tables.encoding.sizes import estimate_size
from app.tables.formats import read_source
from app.tables.formats.raw import Raw
from app.tables.formats.records import to_cells
from app.tables.labels import ClassIndex, Label, make_labels
from app.tables.matching import Header, match, wanted_by
from app.tables.options import Array, Limits, ReadOptions, Uploads
from app.tables.reading import check_image_shape, given_types, join_uploads, unused_labels
from app.tables.roles import IGNORED
from app.tables.schema import LeftOut, Schema
from app.tables.screening import require_features
from app.tables.stored import StoredTable
from app.tables.table import Table
from app.tables.targets import LabelColumn

_FIXED = (
    "The stored rows were read with the first fit's {}. To change it, fit from the files again."
)


def revise_dataset(
    base: Dataset,
    stored: StoredTable,
    uploads: Uploads,
    new_labels: Mapping[str, Label | None],
    options: ReadOptions,
    limits: Limits,
) -> tuple[Dataset, Table | None]:
    """Returns the new description, and the appended rows alone if there are any."""
    schema = _revised(base.schema, options)
    labeled, unlabeled = _appended(uploads, schema, limits)
    converters = [converter for converter in (labeled, unlabeled) if converter]
    ids = stored.ids() if converters or new_labels else None
    table = join_uploads(converters, schema, ids) if converters else None
    warnings = [notice for converter in converters for notice in converter.raw.warnings]
    n_rows = base.n_rows + (table.n_rows if table else 0)
    limits.check("rows", n_rows, "The data")

    index = ClassIndex(base.labels.classes)
    y, first = np.full(n_rows, np.nan), np.ones(n_rows, bool)
    y[base.labels.rows], first[base.labels.rows] = base.labels.y, base.labels.first
    for spelling in schema.missing_labels or ():
        if (number := index.find(spelling)) is not None:
            y[y == number] = np.nan
    if labeled:
        y[base.n_rows :][: labeled.raw.n_rows] = _read_labels(labeled, schema, index, warnings)
    if new_labels:
        if table and ids is not None:
            ids = pl.concat([ids, table.ids])
        rows = _find_rows(list(new_labels), ids, n_rows)
        first[rows] &= ~np.isnan(y[rows])
        raw = Raw("new_labels", [], len(rows), labels=to_cells(list(new_labels.values())))
        raw.lines, raw.line_word = np.array(list(map(quote, new_labels))), "id"
        converter = Converter(raw, replace(schema, columns=()), {}, limits)
        y[rows] = _read_labels(converter, schema, index, warnings)
    labels = make_labels(schema.task, index.classes, y, first, limits)

    width, values = estimate_size(table) if table else (0, 0)
    gone = [f"Column {quote(c.name)} " for c in schema.left_out[len(base.schema.left_out) :]]
    standing = [notice for notice in base.warnings if not notice.message.startswith(tuple(gone))]
    notices = tuple(dict.fromkeys(standing + warnings))
    size = max(width, base.width), values + base.stored_values
    return Dataset(schema, labels, n_rows, *size, notices), table


def _revised(schema: Schema, options: ReadOptions) -> Schema:
    for field in ("target", "id_column", "task"):
        asked, was = getattr(options, field), getattr(schema, field)
        if asked and fold(asked) != fold(was or ""):
            raise InvalidRequest(_FIXED.format(f"`{field}`, {quote(was) if was else 'none'}"))
    names = [column.name for column in schema.columns]
    known = dict.fromkeys([*(schema.layout or names), *(c.name for c in schema.left_out)])
    header = Header(list(known), "the base model")
    ignored = {header.names[header.require(name, "ignore")] for name in options.ignore}
    if any(c.reason == IGNORED and c.name not in ignored for c in schema.left_out):
        raise InvalidRequest(_FIXED.format("`ignore`, which can only grow"))
    types = given_types(header, options)
    columns = []
    for column in schema.columns:
        kind = types.get(column.name, column.type)
        if kind != column.type and {kind, column.type} != {"category", "text"}:
            raise InvalidRequest(_FIXED.format(f"type for {quote(column.name)}, {column.type}"))
        if column.name not in ignored:
            columns.append(column if kind == column.type else replace(column, type=kind))
    dropped = tuple(LeftOut(name, IGNORED) for name in names if name in ignored)
    missing = options.missing_labels
    schema = replace(
        schema,
        columns=tuple(columns),
        left_out=schema.left_out + dropped,
        layout=schema.layout or (tuple(names) if dropped else ()),
        decimal=options.decimal or schema.decimal,
        date_order=options.date_order or schema.date_order,
        missing_labels=schema.missing_labels if missing is None else tuple(map(text_of, missing)),
        image_shape=tuple(options.image_shape) if options.image_shape else schema.image_shape,
    )
    check_image_shape(require_features(schema))
    return schema


def _appended(uploads: Uploads, schema: Schema, limits: Limits) -> list[Converter | None]:
    """A converter for the labeled upload and one for the unlabeled, where they have rows."""
    converters: list[Converter | None] = []
    for source, labels in ((uploads.labeled, uploads.labels), (uploads.unlabeled, None)):
        raw = read_source(source, wanted_by(schema, limits), labels) if source else None
        has_rows = raw is not None and raw.n_rows
        converters.append(
            Converter(raw, schema, match(raw, schema), limits) if raw and has_rows else None
        )
    if unlabeled := converters[1]:
        unlabeled.raw.warnings += unused_labels(unlabeled.raw, unlabeled.positions, schema)
    return converters


def _read_labels(
    converter: Converter, schema: Schema, index: ClassIndex, warnings: list[Notice]
) -> Array:
    column = LabelColumn(converter, schema.target)
    y = column.read_later(schema, index)
    warnings += column.warnings
    return y


def _find_rows(wanted: list[str], ids: pl.Series | None, n_rows: int) -> Array:
    keys = pl.Series(wanted, dtype=pl.String).str.strip_chars()
    if ids is None:
        rows = keys.cast(pl.Int64, strict=False)
        known = (rows.cast(pl.String) == keys) & rows.is_between(0, n_rows - 1)
    else:
        hits = ids.is_in(keys.implode()).arg_true()
        rows = keys.replace_strict(ids.gather(hits), hits, default=None, return_dtype=pl.Int64)
        known = rows.is_not_null()
    if unknown := keys.filter(~known.fill_null(False)).to_list():
        what = f"positions from 0 to {n_rows - 1}" if ids is None else "the values of `id_column`"
        raise InvalidData(f"`new_labels` has the unknown id {listing(unknown)}. Ids are {what}.")
    return rows.to_numpy()
