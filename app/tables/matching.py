"""Which column of an upload is which column of a schema."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import accumulate

from app.errors import InvalidData, InvalidRequest
from app.tables.cells.faults import listing, quote
from app.tables.cells.words import fold
from app.tables.formats.raw import Raw, Wanted
from app.tables.options import Limits
from app.tables.schema import Schema

# A column's position in the upload. A vector whose numbers are written out has a range of them.
Positions = dict[str, int | range]


class Header:
    """Finds a column by its exact name, or else by one that differs in case or spacing."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self.names, self.source = names, source
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._folded: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            if name:
                self._exact[name].append(position)
                self._folded[fold(name)].append(position)

    def find(self, name: str) -> int | None:
        found = self._exact.get(name) or self._folded.get(fold(name), [])
        if len(found) > 1:
            raise InvalidData(
                f"{self.source} has more than one column named {quote(name)}. Rename one."
            )
        return found[0] if found else None

    def require(self, name: str, field: str) -> int:
        """The position of a column that the request's `field` names."""
        position = self.find(name)
        if position is None:
            near = get_close_matches(name[:100], self.names[:2000], 1)
            advice = f" Did you mean {quote(near[0])}?" if near else ""
            raise InvalidRequest(
                f"`{field}` names {quote(name)}, but the columns of {self.source} are "
                f"{listing(self.names)}.{advice}"
            )
        return position


def wanted_by(schema: Schema, limits: Limits) -> Wanted:
    """What to tell the reader of a later upload."""
    roles = {fold(name) for name in (schema.target, schema.id_column) if name}
    words = roles | {fold(column.name) for column in schema.of_type("category", "text")}
    names = roles | {fold(column.name) for column in schema.columns if schema.named}
    return Wanted(limits, frozenset(names), words.__contains__)


def match(raw: Raw, schema: Schema) -> Positions:
    """Where each feature is, and the target and the id if they are there."""
    roles = [name for name in (schema.target, schema.id_column) if name]
    features = [column.name for column in schema.columns]
    if not raw.named:
        return _by_position(raw, schema, features)
    positions = by_name(raw, features + roles)
    missing = [name for name in features if name not in positions]
    if not missing:
        return positions
    spare = [position for position in range(raw.width) if position not in positions.values()]
    if not schema.named and len(missing) == len(features) == len(spare):
        return positions | dict(zip(features, spare, strict=True))
    raise InvalidData(
        f"{raw.source} lacks the column{'s' * (len(missing) > 1)} {listing(missing)}. It has "
        f"{listing(raw.names) or 'none'}. Add what is missing, with blanks where a value is "
        "unknown, or fit with it in `ignore`."
    )


def by_name(raw: Raw, names: Sequence[str]) -> Positions:
    header = Header(raw.names, raw.source)
    found = {name: position for name in names if (position := header.find(name)) is not None}
    # Where the names `a` and `A` are both wanted, one column cannot stand for the two.
    exact = {position for name, position in found.items() if raw.names[position] == name}
    return {name: at for name, at in found.items() if raw.names[at] == name or at not in exact}


def _by_position(raw: Raw, schema: Schema, features: list[str]) -> Positions:
    if raw.width == len(features) and (raw.matrix is None or not schema.of_type("vector")):
        return {name: position for position, name in enumerate(features)}
    if raw.width == schema.width:
        ends = accumulate(column.size for column in schema.columns)
        return {
            column.name: range(end - column.size, end) if column.type == "vector" else end - 1
            for column, end in zip(schema.columns, ends, strict=True)
        }
    for layout in (schema.layout, [name for name in schema.layout if name != schema.target]):
        if raw.width == len(layout) > len(features):
            return {name: position for position, name in enumerate(layout)}
    raise InvalidData(
        f"{raw.source} has no column names and {raw.width:,} values in a row, but "
        f"{schema.width:,} are needed, for {listing(features, 8)}. Send each row with those "
        "values, in that order."
    )
