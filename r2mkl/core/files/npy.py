"""Read a NumPy array that anyone may have written. Nothing is unpickled."""

from math import prod
from typing import IO

import numpy as np
from numpy.lib import format as npy

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.core.files.decoding import SAVE_AS_UTF8, decode
from r2mkl.core.types import Array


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


def as_text(array: Array, encoding: str | None = None, remedy: str = SAVE_AS_UTF8) -> Array:
    """Return an array of the same shape that holds text. Bytes are decoded strictly."""
    if array.dtype.kind != "S":
        return array.astype(str)
    distinct, codes = np.unique(array, return_inverse=True)
    texts = [decode(each, encoding, remedy) for each in distinct.tolist()]
    return np.array(texts, str)[codes].reshape(array.shape)
