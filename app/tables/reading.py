"""Uploads → a typed table and its description."""

from app.tables.dataset import Dataset
from app.tables.options import Limits, ReadOptions, Uploads
from app.tables.table import Table


def read_dataset(uploads: Uploads, options: ReadOptions, limits: Limits) -> tuple[Dataset, Table]:
    raise NotImplementedError
