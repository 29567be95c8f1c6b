"""Load a MATLAB 5 file with SciPy, after checking what SciPy would trust and crash on.

A file is a tree of elements, each a tag of type and size and then that many bytes.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from math import prod
from typing import Any

from r2mkl.datasets.tables.sheets.content import require_contents, require_room

_HEADER_BYTES, _TAG_BYTES = 128, 8
_UINT32, _MATRIX, _COMPRESSED = 6, 14, 15  # types of element
_PLAIN = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)  # those of numbers and characters
_CHARACTERS, _SPARSE, _CONTAINERS = 4, 5, (1, 2, 3, 16, 17)  # classes of matrix
_IS_COMPLEX = 0x800


def load_variables(data: bytes, **options: Any) -> dict[str, Any]:
    """`options` are those of `loadmat`. A damaged file can raise nearly anything."""
    from scipy.io import loadmat, whosmat

    order, n_bytes = "<" if data[:_HEADER_BYTES].endswith(b"IM") else ">", 0
    for kind, body in _elements(memoryview(data)[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(body, _TAG_BYTES))
            require_contents(n_bytes := n_bytes + size)
            body = memoryview(zlib.decompressobj().decompress(body, _TAG_BYTES + size))[_TAG_BYTES:]
        _check_matrix(body, order)
    require_room(sum(prod(shape) for _, shape, _ in whosmat(io.BytesIO(data))))
    return loadmat(io.BytesIO(data), **options)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    while data:
        kind, size = struct.unpack_from(f"{order}II", data)
        if is_small := kind >> 16:  # the size shares a word with the type, and the data follows
            kind, size = kind & 0xFFFF, kind >> 16
        if len(body := data[4:8][:size] if is_small else data[_TAG_BYTES:][:size]) < size:
            raise ValueError("an element ends too early")
        yield kind, body
        padding = 0 if kind == _COMPRESSED else -size % 8
        data = data[_TAG_BYTES if is_small else _TAG_BYTES + size + padding :]


def _check_matrix(body: memoryview, order: str) -> None:
    if not body:
        return
    (kind, flags), *parts = _elements(body, order)
    if (kind, len(flags)) != (_UINT32, 8):
        raise ValueError("a matrix has no flags")
    (word,) = struct.unpack_from(f"{order}I", flags)
    if (form := word & 0xFF) in _CONTAINERS:
        for kind, part in parts:
            if kind == _MATRIX:
                _check_matrix(part, order)
        return
    # Its shape, name and values; a sparse one's rows and columns; and an imaginary part.
    n_parts = 3 + 2 * (form == _SPARSE) + (form != _CHARACTERS and bool(word & _IS_COMPLEX))
    if len(parts) != n_parts or any(kind not in _PLAIN for kind, _ in parts):
        raise ValueError("a matrix does not hold what its flags say")
    if len(parts[0][1]) < 4:
        raise ValueError("a matrix has no shape")
