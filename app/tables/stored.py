"""A table in a file."""

from collections.abc import Sequence
from typing import IO, Any

from numpy.typing import NDArray

from app.errors import Notice
from app.tables.dataset import Dataset
from app.tables.table import Table


def write_table(table: Table, file: IO[bytes]) -> None:
    """Needs only `file.write`."""
    raise NotImplementedError


class StoredTable:
    """The rows in `parts`: the first upload, then each appended one. Needs seek and readinto."""

    def __init__(self, parts: Sequence[IO[bytes]]) -> None:
        raise NotImplementedError

    def load(self) -> Table:
        raise NotImplementedError

    def take(self, rows: Sequence[int] | NDArray[Any]) -> Table:
        """The rows at these positions, in this order, reading little else."""
        raise NotImplementedError

    def overlap(self, dataset: Dataset, table: Table) -> list[Notice]:
        """A warning if rows of `table` are among the stored ones."""
        raise NotImplementedError
