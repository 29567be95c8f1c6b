"""From new files, frames or arrays to exactly the columns that a model was trained on.

Start at `reading`, which uses `matching` for the columns and `assembly` for several files.
It may import `columns`, and whatever that may.
"""

from r2mkl.datasets.tables.new_rows.reading import read_new_rows, rows_from_frame

__all__ = ["read_new_rows", "rows_from_frame"]
