"""Read a table in any format."""

from collections.abc import Collection

from r2mkl.core.errors import InputError, within
from r2mkl.datasets.tables.options import Format, Input
from r2mkl.datasets.tables.sheets.content import load
from r2mkl.datasets.tables.sheets.formats import (
    arff,
    arrays,
    delimited,
    geo,
    libsvm,
    parquet,
    statistical,
    xlsx,
)
from r2mkl.datasets.tables.sheets.sheet import Sheet

# The first that recognises a file's contents reads it, whatever the file is called.
FORMATS = (parquet, xlsx, arrays, statistical, geo, arff, libsvm, delimited)

_SAVE_AS = "save it as CSV, xlsx or Parquet"
_NOT_TABLES = {
    rb"(\xef\xbb\xbf)?\s{0,99}\Z": "it is empty",
    rb"version https://git-lfs": "this is a Git LFS pointer and not the data; run `git lfs pull`",
    rb"(?i)\W*<(!doctype html|html)": "this is a web page and not the data; download the raw file",
    rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:': f"this is JSON; {_SAVE_AS}",
    rb"\x80[\x02-\x05]": f"this is a Python pickle, which is never loaded; {_SAVE_AS}",
    rb"\xd0\xcf\x11\xe0": f"this is an old (.xls) or password-protected workbook; {_SAVE_AS}",
    rb"\x89HDF|ARROW1": f"this is an HDF5 or Feather file; {_SAVE_AS}",
    rb"RD[XA]\d\n|X\n\0\0\0": f"this is R data; {_SAVE_AS}",
    rb"\x28\xb5\x2f\xfd|\x1f\x9d|7z\xbc|Rar!\x1a": "it is compressed in an unusual way; unpack it",
}


def read_input(file: Input, expected: Collection[str] = ()) -> Sheet:
    """Read a file, or the data frame that stands in for it."""
    if file.frame is None:
        return read_sheet(file.path, file.format, expected)
    with within(file.path):
        return parquet.sheet_of_frame(file.frame, file.format, file.path, "data frame")


def read_sheet(path: str, options: Format | None = None, expected: Collection[str] = ()) -> Sheet:
    """Read one file. A first row that holds any of the `expected` names is a header."""
    with within(path):
        content = load(path, options or Format(), expected)
        for signature, problem in _NOT_TABLES.items():
            if content.starts_with(signature):
                raise InputError(problem)
        if content.members and not (xlsx.recognises(content) or arrays.recognises(content)):
            raise InputError(
                f"it holds several files or is an unknown workbook; unpack it or {_SAVE_AS}"
            )
        reader = next(each for each in FORMATS if each.recognises(content))
        sheet: Sheet = reader.read(content)
        if not len(sheet):
            raise InputError("it has a header and no rows")
    return sheet
