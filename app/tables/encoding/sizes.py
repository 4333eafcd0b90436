"""How large a table's matrix will be, before any encoder is fitted."""

from scipy import sparse

from app.tables.cells.tokens import count_words
from app.tables.encoding.words import MOST_LEVELS, MOST_WORDS
from app.tables.table import Table


def is_sparse(table: Table, n_indicators: int) -> bool:
    """Whether the matrix is: with text, with sparse rows, or with very many indicators."""
    many = n_indicators > 1000 or n_indicators * table.n_rows > 1 << 28
    return (
        many
        or bool(table.schema.of_type("text"))
        or any(map(sparse.issparse, table.vectors.values()))
    )


def estimate_size(table: Table) -> tuple[int, int]:
    """About how many columns the matrix will have, and how many values it will store."""
    schema, n_rows = table.schema, table.n_rows
    width = len(schema.numeric) + 4 * len(schema.of_type("date"))
    values = width * n_rows
    for matrix in table.vectors.values():
        width += matrix.shape[1]
        values += matrix.size  # of a sparse matrix, what it stores
    categories, texts = schema.of_type("category"), schema.of_type("text")
    levels = sum(min(table.words[c.name].n_unique(), MOST_LEVELS) for c in categories)
    values += n_rows * (len(categories) if is_sparse(table, levels) else levels)
    for column in texts:
        sample = table.words[column.name].gather_every(1 + n_rows // 1000).fill_null("")
        words = int(count_words(sample).mean() * n_rows) + 1
        width += min(words, int(20 * words**0.5), MOST_WORDS)  # Heaps' law
        values += words
    return width + levels, int(values)
