"""Read a table in any format. A file's contents tell the format, whatever the file is called."""

import re
from collections.abc import Collection

from r2mkl.core.errors import InputError, within
from r2mkl.datasets.tables.options import Format, Input
from r2mkl.datasets.tables.sheets.content import Content, load
from r2mkl.datasets.tables.sheets.formats import arff, arrays, delimited, frames, libsvm, xlsx
from r2mkl.datasets.tables.sheets.sheet import Sheet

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
    rb"PK\x03\x04": f"it holds several files or is an unknown workbook; unpack it or {_SAVE_AS}",
}
_BINARY_FORMATS = {
    rb"PAR1[^\0]*\0": ("Parquet", frames.read_parquet),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", frames.read_statistical),
    rb"\$FL[23]@": ("SPSS", frames.read_statistical),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", frames.read_statistical),
    rb"HEADER RECORD\*{7}LIB": ("SAS transport", frames.read_statistical),
    rb"\x93NUMPY": ("npy", arrays.read),
    rb"MATLAB \d\.\d MAT-file": ("MATLAB", arrays.read),
}


def read_input(file: Input, expected: Collection[str] = ()) -> Sheet:
    """Read a file, or the data frame that stands in for it."""
    if file.frame is None:
        return read_sheet(file.path, file.format, expected)
    with within(file.path):
        return frames.sheet_of_frame(Content(file.path, file.format), file.frame, "data frame")


def read_sheet(path: str, options: Format | None = None, expected: Collection[str] = ()) -> Sheet:
    """Read one file. A first row that holds any of the `expected` names is a header."""
    with within(path):
        if not len(sheet := _read(load(path, options or Format(), expected))):
            raise InputError("it has a header and no rows")
    return sheet


def _read(content: Content) -> Sheet:
    if "xl/workbook.xml" in content.members:
        return xlsx.read(content)
    if content.members and all(name.endswith(".npy") for name in content.members):
        return arrays.read(content, "npz")
    if signature := next(filter(content.starts_with, _NOT_TABLES), None):
        raise InputError(_NOT_TABLES[signature])
    if signature := next(filter(content.starts_with, _BINARY_FORMATS), None):
        name, read = _BINARY_FORMATS[signature]
        try:
            return read(content, name)
        except ModuleNotFoundError:
            raise InputError(f"such {name} files need `pip install 'r2mkl[formats]'`") from None
    if content.first_block.lstrip().startswith(("!Series_", "!Sample_")):
        return delimited.read_geo(content)
    if "@" in content.first_block and re.search(r"(?im)^[ \t]*@attribute\s", content.first_block):
        return arff.read(content)
    return libsvm.read(content) if libsvm.recognises(content) else delimited.read(content)
