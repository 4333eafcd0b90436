"""The next version of stored data."""

from collections.abc import Mapping

from app.tables.dataset import Dataset
from app.tables.labels import Label
from app.tables.options import Limits, ReadOptions, Uploads
from app.tables.stored import StoredTable
from app.tables.table import Table


def revise_dataset(
    base: Dataset,
    stored: StoredTable,
    uploads: Uploads,
    new_labels: Mapping[str, Label | None],
    options: ReadOptions,
    limits: Limits,
) -> tuple[Dataset, Table | None]:
    """Returns the new description, and the appended rows alone if there are any."""
    raise NotImplementedError
