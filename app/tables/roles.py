"""Which columns of a first upload are the target, the id and the features."""

from dataclasses import replace

import polars as pl

from app.errors import AmbiguousData, InvalidData, InvalidRequest, Notice
from app.tables.cells.faults import listing, quote
from app.tables.cells.words import as_text, fold
from app.tables.formats.raw import Raw
from app.tables.matching import Header
from app.tables.options import ReadOptions
from app.tables.schema import Column, LeftOut, Schema

TARGET_NAMES = frozenset({"label", "target", "class", "y"})
IGNORED = "It is in `ignore`."


def assign_roles(labeled: Raw, unlabeled: Raw | None, options: ReadOptions) -> Schema:
    """A schema whose features all are numbers so far, or else the rows of a sparse matrix."""
    names = labeled.names
    header = Header(names, labeled.source)
    ignored = _ignored(options, header, unlabeled)
    id_column = options.id_column and names[header.require(options.id_column, "id_column")]
    if labeled.labels is not None:
        target = options.target
        if target and labeled.named and header.find(target) is not None:
            raise InvalidRequest(
                f"Both `labels` and the column {quote(target)} give labels. Send one."
            )
    elif options.target:
        target = names[header.require(options.target, "target")]
    else:
        target = _default_target(labeled, unlabeled, {*ignored, id_column or "", ""})
    if target and (target == id_column or target in ignored):
        raise InvalidRequest(
            f"The target {quote(target)} cannot be in `id_column` or `ignore` too."
        )
    features = [
        name for name in names if name and name not in ignored and name not in (target, id_column)
    ]
    if len(set(features)) < len(features):
        for name in features:
            header.find(name)  # raises at the name that is there twice
    left_out = [LeftOut(name, IGNORED) for name in ignored if name != id_column]
    left_out += [
        LeftOut(f"column {position + 1}", _why_unnamed(labeled.column(position)))
        for position, name in enumerate(names)
        if not name
    ]
    columns = tuple(Column(name, "number") for name in features)
    if labeled.is_sparse:
        columns = tuple(replace(c, type="vector", size=labeled.width) for c in columns)
    layout = tuple(names) if labeled.matrix is None or len(names) > len(features) else ()
    return Schema(columns, target, id_column or None, tuple(left_out), labeled.named, layout)


def _ignored(options: ReadOptions, header: Header, unlabeled: Raw | None) -> dict[str, None]:
    """`ignore` as the uploads spell it, in order. A name may be in the unlabeled rows alone."""
    other = Header(unlabeled.names if unlabeled and options.ignore else [], "unlabeled")
    names = []
    for name in options.ignore:
        holder = other if header.find(name) is None and other.find(name) is not None else header
        names.append(holder.names[holder.require(name, "ignore")])
    return dict.fromkeys(names)


def _why_unnamed(cells: pl.Series) -> str:
    numbers = as_text(cells).cast(pl.Int64, strict=False)
    counts = not numbers.has_nulls() and numbers.n_unique() == len(numbers)
    return "It is an unnamed row counter." if counts else "It has no name."


def _default_target(labeled: Raw, unlabeled: Raw | None, taken: set[str]) -> str:
    names = [name for name in labeled.names if name not in taken]
    if not labeled.named and labeled.matrix is not None:
        raise InvalidData(
            f"{labeled.source} has no labels. Send `labels` with one label for each row, put `y` "
            "beside `X` in an npz, or name the column with `target` (x0 is the first)."
        )
    called = [name for name in names if fold(name) in TARGET_NAMES]
    lacking: list[str] = []
    if unlabeled and labeled.named and unlabeled.named:
        filled = zip(unlabeled.names, unlabeled.columns, strict=True)
        present = {fold(name): cells.null_count() < len(cells) for name, cells in filled}
        lacking = [name for name in names if fold(name) not in present]
        if not lacking:  # it may be there, but blank
            lacking = [n for n in names if not present[fold(n)] and _has_values(labeled, n)]
    elif unlabeled and names and not called and unlabeled.width == labeled.width - 1:
        lacking = [_label_end(labeled, names)]
    if len(lacking) == 1 and (not called or lacking[0] in called):
        return lacking[0]
    agreed = [name for name in called if name in lacking or not lacking]
    if len(agreed) == 1:
        return agreed[0]
    raise AmbiguousData(
        f"It is not clear which column of {labeled.source} holds the labels. "
        f"Set `target` to one of {listing(names, 50)}.",
        "target",
        tuple(names[:1000]),
    )


def _has_values(raw: Raw, name: str) -> bool:
    return raw.column(raw.names.index(name)).count() > 0


def _label_end(labeled: Raw, names: list[str]) -> str:
    """With no names to compare, the lacking column is at an end: the one more like labels."""

    def likeness(name: str) -> tuple[bool, bool]:
        text = as_text(labeled.column(labeled.names.index(name))).drop_nulls()
        is_text = text.cast(pl.Float64, strict=False).has_nulls()
        return 1 < text.n_unique() <= max(2, len(text) / 2), is_text

    target = max(names[-1], names[0], key=likeness)
    message = f"The column {quote(target)} was taken to hold the labels. If not, set `target`."
    labeled.warnings.append(Notice("guessed-target", message))
    return target
