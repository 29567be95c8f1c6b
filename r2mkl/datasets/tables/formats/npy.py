"""One NumPy array: a matrix or a vector. Nothing is unpickled."""

import io
from collections.abc import Collection
from math import prod
from typing import IO

from numpy.lib import format as npy

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.core.types import Array
from r2mkl.datasets.tables import arrays
from r2mkl.datasets.tables.content import Content, suspecting_damage
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheet import Sheet


def recognises(content: Content) -> bool:
    return content.data.startswith(b"\x93NUMPY")


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    array = read_array(io.BytesIO(content.data))
    return arrays.sheet_of(content.path, {"array": array}, options, "npy")


def read_array(file: IO[bytes]) -> Array:
    """Look at what the header claims before making room for it."""
    with suspecting_damage():
        is_old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise InputError(
                "it holds Python objects, which are never unpickled; save them as numbers, or as "
                "text with .astype(str)"
            )
        limits.require_memory(
            prod(shape) * max(dtype.itemsize, 1), f"its {shape} values", "save fewer rows"
        )
        file.seek(0)
        array: Array = npy.read_array(file, allow_pickle=False)
        if dtype.kind == "U":  # NumPy takes any four bytes for a character
            array.tobytes().decode("utf-32-be" if dtype.str[0] == ">" else "utf-32-le")
        return array
