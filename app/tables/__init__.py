"""Files and JSON → typed table → numeric matrix.

`formats` turns any upload into raw columns, `cells` turns those into values, and `reading`
decides what each column is. The result is a `Table` of rows and a small `Dataset` that
describes them. `Encoder` makes the matrix, by the same steps for fitting and for prediction.
"""

from app.tables.dataset import Dataset
from app.tables.encoding.encoder import Encoded, Encoder
from app.tables.formats.records import parse_json
from app.tables.labels import Label, Labels
from app.tables.options import ColumnType, File, Limits, ReadOptions, Rows, Source, Uploads
from app.tables.reading import read_dataset
from app.tables.revising import revise_dataset
from app.tables.schema import Column, LeftOut, Schema
from app.tables.stored import StoredTable, write_table
from app.tables.table import Table

__all__ = [
    "Column",
    "ColumnType",
    "Dataset",
    "Encoded",
    "Encoder",
    "File",
    "Label",
    "Labels",
    "LeftOut",
    "Limits",
    "ReadOptions",
    "Rows",
    "Schema",
    "Source",
    "StoredTable",
    "Table",
    "Uploads",
    "parse_json",
    "read_dataset",
    "revise_dataset",
    "write_table",
]
