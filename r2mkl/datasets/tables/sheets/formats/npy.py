"""One NumPy array: a matrix or a vector. Nothing is unpickled."""

import io
from collections.abc import Collection

from r2mkl.core.npy import read_array
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets import arrays
from r2mkl.datasets.tables.sheets.content import Content
from r2mkl.datasets.tables.sheets.sheet import Sheet


def recognises(content: Content) -> bool:
    return content.data.startswith(b"\x93NUMPY")


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    array = read_array(io.BytesIO(content.data))
    return arrays.sheet_of(content.path, {"array": array}, options, "npy")
