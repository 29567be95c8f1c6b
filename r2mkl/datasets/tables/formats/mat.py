"""MATLAB files of versions 5 to 7."""

import io
import struct
import zlib
from collections.abc import Collection, Iterator
from math import prod
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array
from r2mkl.datasets.tables import arrays
from r2mkl.datasets.tables.content import Content, require_contents, require_room, suspecting_damage
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheet import Sheet

_HEADER_BYTES, _TAG_BYTES, _COMPRESSED = 128, 8, 15


def recognises(content: Content) -> bool:
    return content.data.startswith(b"MATLAB 5.0 MAT-file")


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    from scipy.io import loadmat, whosmat

    with suspecting_damage():
        require_contents(sum(_variable_sizes(content.data)))
        require_room(sum(prod(shape) for _, shape, _ in whosmat(io.BytesIO(content.data))))
        variables = loadmat(io.BytesIO(content.data))
    named = {
        name: array
        for variable, value in variables.items()
        if not variable.startswith("__")
        for name, array in _arrays(variable, value)
    }
    return arrays.sheet_of(content.path, named, options, "MATLAB")


def _variable_sizes(data: bytes) -> Iterator[int]:
    """Give each one's unpacked bytes, which its shape does not tell of a cell array or struct."""
    tag = struct.Struct("<II" if data[:_HEADER_BYTES].endswith(b"IM") else ">II")
    position = _HEADER_BYTES
    while position < len(data):
        kind, size = tag.unpack_from(data, position)
        body = memoryview(data)[position + _TAG_BYTES :][:size]
        position += _TAG_BYTES + size
        if kind == _COMPRESSED:
            yield tag.unpack(zlib.decompressobj().decompress(body, _TAG_BYTES))[1]
        else:
            yield len(body)


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Unpack a variable. A struct's fields go by their own names, and X{2} is called X2."""
    if hasattr(value, "toarray"):
        require_room(prod(value.shape))
        yield name, value.toarray()
    elif type(value) is not np.ndarray:
        raise InputError(f"{name!r} is a MATLAB object, such as a table; save it with writetable")
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _arrays(field, value[field].item())
    elif value.dtype != object:
        yield name, value
    elif all(np.size(cell) <= 1 and isinstance(cell, np.ndarray) for cell in value.flat):
        texts = [str(cell.item()) if cell.size else "" for cell in value.flat]
        yield name, np.array(texts).reshape(value.shape)
    else:
        for number, cell in enumerate(value.flat, 1):
            yield from _arrays(f"{name}{number}", cell)
