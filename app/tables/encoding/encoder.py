"""The one encoder that serves both fitting and prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from app.errors import InvalidData, Notice
from app.tables.cells.faults import listing, quote
from app.tables.converting import Converter
from app.tables.encoding.numbers import Derived, Numbers, SparseRows
from app.tables.encoding.quick import QuickReader
from app.tables.encoding.sizes import is_sparse
from app.tables.encoding.words import UNSEEN, Categories, Text
from app.tables.formats import read_source
from app.tables.labels import ClassIndex, Label
from app.tables.matching import match, wanted_by
from app.tables.options import Array, Limits, Rows, Source
from app.tables.schema import Schema
from app.tables.table import Table
from app.tables.targets import LabelColumn


@dataclass(frozen=True, eq=False)
class Encoded:
    X: Any
    ids: list[str] | None  # when the rows carry the id column
    warnings: list[Notice]
    table: Table


@dataclass(frozen=True, eq=False)
class Encoder:
    """The matrix holds, in order: numeric columns, derived ones, vectors, categories, texts."""

    schema: Schema
    numbers: Numbers
    derived: Derived
    vectors: dict[str, Numbers | SparseRows]
    categories: dict[str, Categories]
    texts: dict[str, Text]
    is_sparse: bool

    @classmethod
    def fit(cls, schema: Schema, table: Table) -> "Encoder":
        table = table.select(schema)
        is_image = bool(schema.image_shape)
        dates = [position for position, c in enumerate(schema.numeric) if c.type == "date"]
        categories = {
            c.name: Categories.fit(table.words[c.name]) for c in schema.of_type("category")
        }
        return cls(
            schema,
            Numbers.fit(table.numbers, shared_units=is_image),
            Derived.fit(table.numbers, dates, flag_blanks=not is_image),
            {c.name: _fit_vector(table.vectors[c.name]) for c in schema.of_type("vector")},
            categories,
            {c.name: Text.fit(table.words[c.name]) for c in schema.of_type("text")},
            is_sparse(table, sum(step.width for step in categories.values())),
        )

    @cached_property
    def measured(self) -> Array:
        """True for each column of the matrix that is in units of its own."""
        numeric = self.schema.numeric
        measured = np.zeros(self.width, bool)
        measured[: len(numeric)] = [column.type != "boolean" for column in numeric]
        return measured

    @cached_property
    def width(self) -> int:
        words = sum(max(len(text.words), 1) for text in self.texts.values())
        vectors = sum(column.size for column in self.schema.of_type("vector"))
        return len(self.schema.numeric) + self.derived.width + vectors + self._levels + words

    def matrix(self, table: Table) -> Any:
        return self._matrix(table.select(self.schema), [])

    def encode(self, source: Source, limits: Limits) -> Encoded:
        if isinstance(source, Rows) and (table := self._quick.read(source.rows)):
            return self._encoded(table, [])
        converter = self._converter(source, None, limits)
        return self._encoded(converter.table(self.schema), converter.raw.warnings)

    def encode_labeled(
        self, source: Source, labels: list[Any] | None, classes: Sequence[Label], limits: Limits
    ) -> tuple[Encoded, Array]:
        """The labeled rows, and their class numbers (-1 for an unknown class) or values."""
        converter = self._converter(source, labels, limits)
        column, index = LabelColumn(converter, self.schema.target), ClassIndex(classes)
        y = column.read_later(self.schema, index)
        rows = np.flatnonzero(~np.isnan(y))
        if not len(rows):
            raise InvalidData(f"No row of {source.name} has a label, so nothing can be measured.")
        table = converter.table(self.schema)
        table, y = (table.take(rows), y[rows]) if len(rows) < len(y) else (table, y)
        encoded = self._encoded(table, converter.raw.warnings + column.warnings)
        if unknown := index.classes[len(classes) :]:
            message = f"The model has no class {listing(unknown)}, so those rows count as errors."
            encoded.warnings.append(Notice("unknown-classes", message))
        return encoded, np.where(y < len(classes), y, -1).astype(np.int64) if classes else y

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {f"derived.{key}": getattr(self.derived, key) for key in _DERIVED}
        for number, step in enumerate([self.numbers, *self.vectors.values()]):
            if isinstance(step, Numbers):
                arrays[f"numbers.{number}"] = np.array([step.fill, step.shift, step.scale])
        arrays |= {f"idf.{number}": text.idf for number, text in enumerate(self.texts.values())}
        tree = {
            "schema": self.schema.to_json(),
            "categories": [[step.levels, step.rare] for step in self.categories.values()],
            "words": [text.words for text in self.texts.values()],
            "sparse": self.is_sparse,
        }
        return tree, arrays

    @classmethod
    def unpack(cls, tree: dict[str, Any], arrays: dict[str, Array]) -> "Encoder":
        schema = Schema.from_json(tree["schema"])
        vectors = {c.name: f"numbers.{n}" for n, c in enumerate(schema.of_type("vector"), 1)}
        categories = zip(schema.of_type("category"), tree["categories"], strict=True)
        texts = enumerate(zip(schema.of_type("text"), tree["words"], strict=True))
        return cls(
            schema,
            Numbers(*arrays["numbers.0"]),
            Derived(*(arrays[f"derived.{key}"] for key in _DERIVED)),
            {
                n: Numbers(*arrays[key]) if key in arrays else SparseRows()
                for n, key in vectors.items()
            },
            {column.name: Categories(*keys) for column, keys in categories},
            {c.name: Text(words, arrays[f"idf.{number}"]) for number, (c, words) in texts},
            tree["sparse"],
        )

    def _converter(self, source: Source, labels: list[Any] | None, limits: Limits) -> Converter:
        raw = read_source(source, wanted_by(self.schema, limits), labels)
        if not raw.n_rows:
            raise InvalidData(f"{raw.source} has no rows. Send at least one.")
        return Converter(raw, self.schema, match(raw, self.schema), limits)

    def _encoded(self, table: Table, warnings: list[Notice]) -> Encoded:
        X = self._matrix(table, warnings)
        return Encoded(X, None if table.ids is None else table.row_ids(), warnings, table)

    def _matrix(self, table: Table, warnings: list[Notice]) -> Any:
        blocks = [self.numbers.encode(table.numbers)] if self.schema.numeric else []
        if self.derived.width:
            blocks.append(self.derived.encode(table.numbers))
        blocks += [step.encode(table.vectors[name]) for name, step in self.vectors.items()]
        if self.categories:
            blocks.append(self._indicators(table, warnings))
        blocks += [text.encode(table.words[name]) for name, text in self.texts.items()]
        if self.is_sparse:
            blocks = [sparse.csr_array(block, dtype=np.float32) for block in blocks]
            return blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, "csr")
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1, dtype=np.float32)

    def _indicators(self, table: Table, warnings: list[Notice]) -> Any:
        steps, words = self.categories, table.words
        if isinstance(words[next(iter(steps))], list):  # a few rows: numpy calls would dominate
            few = np.zeros((table.n_rows, self._levels), np.float32)
            for (name, step), start in zip(steps.items(), self._starts, strict=False):
                unseen = []
                for row, spelling in enumerate(words[name]):
                    if (level := step.level(spelling)) >= 0:
                        few[row, start + level] = 1
                    elif level == UNSEEN:
                        unseen.append(spelling)
                if unseen:
                    warnings.append(_unseen(name, unseen))
            return few
        levels = np.column_stack([step.encode(words[name]) for name, step in steps.items()])
        for name, is_unseen in zip(steps, (levels == UNSEEN).T, strict=True):
            if is_unseen.any():
                warnings.append(_unseen(name, words[name].filter(is_unseen).to_list()))
        known = levels >= 0
        columns = (levels + np.array(self._starts[:-1], np.int32))[known]
        indptr = np.concatenate([[0], known.sum(axis=1).cumsum()]).astype(np.int32)
        parts = (np.ones(len(columns), np.uint8), columns, indptr)
        ones = sparse.csr_array(parts, shape=(table.n_rows, self._levels))
        return ones if self.is_sparse else ones.toarray()

    @cached_property
    def _starts(self) -> list[int]:
        """Where each category's indicators start, and where the last end."""
        return list(accumulate((step.width for step in self.categories.values()), initial=0))

    @cached_property
    def _levels(self) -> int:
        return self._starts[-1]

    @cached_property
    def _quick(self) -> QuickReader:
        return QuickReader(self.schema)


_DERIVED = ("flagged", "dates", "periods")


def _fit_vector(values: Any) -> Numbers | SparseRows:
    return SparseRows() if sparse.issparse(values) else Numbers.fit(values, shared_units=True)


def _unseen(name: str, spellings: list[str]) -> Notice:
    message = (
        f"Column {quote(name)} has {listing(list(dict.fromkeys(spellings)), 5)}, which the model "
        "never saw. The other columns decided those rows."
    )
    return Notice("unseen-category", message)
