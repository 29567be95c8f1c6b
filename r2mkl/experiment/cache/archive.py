"""An uncompressed `.npz` file whose large arrays are mapped, so that only the rows in use are read.

It differs from what `np.savez` writes in two ways: each array starts at an aligned place, and the
archive's comment counts them.
"""

import io
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO, Literal
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from r2mkl.core.types import Array

DAMAGE = (OSError, EOFError, ValueError, RuntimeError, BadZipFile)  # what reading can raise
_MAPPED_BYTES = 2**24
_SUFFIX = ".npy"
_ALIGNMENT = 64  # as within a `.npy` file
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra fields
_FIELD_HEADER, _PADDING_FIELD, _ZIP64_FIELD_BYTES = struct.Struct("<HH"), 0xD935, 20


def write_archive(file: BinaryIO, arrays: Mapping[str, Array]) -> None:
    with ZipFile(file, "w") as archive:
        archive.comment = b"%d" % len(arrays)
        for name, array in arrays.items():
            info = ZipInfo(name + _SUFFIX)
            header = _LOCAL_HEADER.size + len(info.filename.encode()) + _ZIP64_FIELD_BYTES
            padding = -(file.tell() + header + _FIELD_HEADER.size) % _ALIGNMENT
            info.extra = _FIELD_HEADER.pack(_PADDING_FIELD, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), (1, 0), allow_pickle=False)


class Archive(Mapping[str, Array]):
    """Each look-up gives a new array, which may be changed and outlives `file`.

    A small array is compared with its checksum as it is read, and a mapped one only by `checked`.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._zip = file, ZipFile(file)
        members = self._zip.infolist()
        self._members = {info.filename.removesuffix(_SUFFIX): info for info in members}
        is_plain = all(info.compress_type == ZIP_STORED for info in members)
        if not is_plain or self._zip.comment != b"%d" % len(members):
            raise BadZipFile("its list of arrays is damaged")

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, name: str) -> Array:
        if (info := self._members[name]).file_size >= _MAPPED_BYTES:
            return self._mapped(info)
        return npy.read_array(io.BytesIO(self._zip.read(info)), allow_pickle=False)

    def checked(self) -> dict[str, Array]:
        has_mapped = any(info.file_size >= _MAPPED_BYTES for info in self._members.values())
        if has_mapped and (name := self._zip.testzip()):
            raise BadZipFile(f"{name} is damaged")
        return dict(self)

    def _mapped(self, info: ZipInfo) -> Array:
        file = self._file
        file.seek(info.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        npy.read_magic(file)
        shape, by_columns, dtype = npy.read_array_header_1_0(file)
        if dtype.hasobject:
            raise ValueError(f"{info.filename} holds Python objects, which are never loaded")
        order: Literal["F", "C"] = "F" if by_columns else "C"
        return np.asarray(np.memmap(file, dtype, "c", file.tell(), shape, order))
