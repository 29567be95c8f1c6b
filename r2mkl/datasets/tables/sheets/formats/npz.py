"""An archive of NumPy arrays."""

import io
from collections.abc import Collection
from zipfile import ZipFile

from r2mkl.core.errors import suspecting_damage
from r2mkl.core.npy import read_array
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets import arrays
from r2mkl.datasets.tables.sheets.content import Content
from r2mkl.datasets.tables.sheets.sheet import Sheet


def recognises(content: Content) -> bool:
    return bool(content.members) and all(name.endswith(".npy") for name in content.members)


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    with suspecting_damage(), ZipFile(io.BytesIO(content.data)) as archive:
        named = {
            name.removesuffix(".npy"): read_array(archive.open(name)) for name in content.members
        }
    return arrays.sheet_of(content.path, named, options, "npz")
