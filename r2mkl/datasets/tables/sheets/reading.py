"""Read a table in any format."""

from collections.abc import Collection

from r2mkl.core.errors import InputError, within
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.content import load
from r2mkl.datasets.tables.sheets.formats import (
    arff,
    delimited,
    libsvm,
    mat,
    npy,
    npz,
    parquet,
    xlsx,
)
from r2mkl.datasets.tables.sheets.sheet import Sheet

# The first that recognises a file's contents reads it, whatever the file is called.
FORMATS = (parquet, npy, mat, xlsx, npz, arff, libsvm, delimited)


def read_sheet(path: str, options: Format | None = None, expected: Collection[str] = ()) -> Sheet:
    """Read one file. A first row that holds any of the `expected` names is a header."""
    options = options or Format()
    with within(path):
        content = load(path, options.encoding)
        reader = next(each for each in FORMATS if each.recognises(content))
        sheet: Sheet = reader.read(content, options, expected)
        if not len(sheet):
            raise InputError("it has a header and no rows")
    return sheet
