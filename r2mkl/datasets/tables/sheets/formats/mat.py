"""MATLAB files of versions 5 to 7."""

from collections.abc import Collection, Iterator
from math import prod
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.core.types import Array
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets import arrays
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.matlab import load_variables
from r2mkl.datasets.tables.sheets.sheet import Sheet


def recognises(content: Content) -> bool:
    return content.data.startswith(b"MATLAB 5.0 MAT-file")


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    with suspecting_damage():
        named = {
            name: array
            for variable, value in load_variables(content.data).items()
            if not variable.startswith("__")
            for name, array in _arrays(variable, value)
        }
    return arrays.sheet_of(content.path, named, options, "MATLAB")


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Unpack a variable. A struct's fields go by their own names, and X{2} is called X2."""
    if hasattr(value, "toarray"):
        require_room(prod(value.shape))
        value.check_format(full_check=True)  # `toarray` trusts the indices
        if (np.diff(value.indptr) < 0).any():
            raise ValueError(f"the columns of {name!r} are out of order")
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
