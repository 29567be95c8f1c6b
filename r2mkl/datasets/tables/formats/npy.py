"""One NumPy array: a matrix or a vector. Nothing is unpickled."""

import io
import zlib
from collections.abc import Collection
from typing import IO
from zipfile import BadZipFile

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array
from r2mkl.datasets.tables import arrays
from r2mkl.datasets.tables.content import Content, damaged
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheet import Sheet


def recognises(content: Content) -> bool:
    return content.data.startswith(b"\x93NUMPY")


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    array = read_array(io.BytesIO(content.data))
    return arrays.sheet_of(content.path, {"array": array}, options, "npy")


def read_array(file: IO[bytes]) -> Array:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds Python objects, which are never unpickled; save them as numbers, or as "
                "text with .astype(str)"
            ) from error
        raise damaged(error) from error
