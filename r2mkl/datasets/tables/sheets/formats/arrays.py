"""NumPy and MATLAB files: one matrix, and the vectors that go with its rows or columns."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from math import prod
from typing import Any
from zipfile import ZipFile

import numpy as np

from r2mkl.core.errors import InputError, suspecting_damage, unknown
from r2mkl.core.files.npy import as_text, read_array
from r2mkl.core.text import option, quoted
from r2mkl.core.types import Array
from r2mkl.datasets.tables.names import is_called_a_label
from r2mkl.datasets.tables.options import IF_TURNED, NAME_ENCODING, Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, import_extra, require_room
from r2mkl.datasets.tables.sheets.matlab import load_variables
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered

_OBJECT = "is a MATLAB object, such as a table or a string; save it with writetable"
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    is_npz = bool(content.members) and all(name.endswith(".npy") for name in content.members)
    return is_npz or content.starts_with(rb"\x93NUMPY|MATLAB \d\.\d MAT-file")


def read(content: Content) -> Sheet:
    options = content.options
    with suspecting_damage():
        format_name, arrays = _named_arrays(content)
    chosen = _choose(arrays, options.sheet)
    matrix = arrays[chosen].reshape(len(arrays[chosen]), -1)
    matrix = matrix.T if options.transpose else matrix
    n_rows, n_columns = matrix.shape
    require_room(matrix.size, n_columns)
    vectors = {
        name: each.ravel() for name, each in arrays.items() if name != chosen and _is_vector(each)
    }
    columns = {name: vector for name, vector in vectors.items() if len(vector) == n_rows}
    across = {name: each for name, each in vectors.items() if len(each) == n_columns != n_rows}
    headers = [name for name, vector in across.items() if vector.dtype.kind in "SU"][:1]
    if not columns and (labels := list(filter(is_called_a_label, across))):
        raise InputError(
            f"{labels[0]!r} has a value for each column of {chosen!r}, not for each row; "
            + IF_TURNED
        )
    if unused := sorted(set(arrays) - {chosen, *columns, *headers}):
        _log.info("%s: left out the arrays %s", content.path, quoted(unused))
    order = sorted(columns, key=is_called_a_label)
    names = _cells(across[headers[0]], options).texts() if headers else numbered(n_columns)
    cells = Cells.beside([_cells(each, options) for each in (matrix, *(columns[n] for n in order))])
    return Sheet(
        content.path,
        names + order,
        cells.marking(options.missing),
        counting(n_rows),
        {"format": format_name},
        unit="column" if options.transpose else "row",
        has_header=bool(headers or order),
        aliases={"first": n_columns + len(order) - 1} if order else {},
    )


def _named_arrays(content: Content) -> tuple[str, dict[str, Array]]:
    with content.open() as file:
        if content.members:
            archive = ZipFile(file)
            return "npz", {
                n.removesuffix(".npy"): read_array(archive.open(n)) for n in content.members
            }
        if content.starts_with(b"\x93NUMPY"):
            return "npy", {"array": read_array(file)}
        is_old = content.starts_with(b"MATLAB 5")
        return "MATLAB", dict(
            _unpacked("", load_variables(file.read()) if is_old else _hdf5(content))
        )


def _hdf5(content: Content) -> dict[str, Any]:
    """Read the variables of a MATLAB 7.3 file."""
    pymatreader, h5py = (import_extra(name, "MATLAB 7.3") for name in ("pymatreader", "h5py"))
    with content.copy_on_disk() as path, warnings.catch_warnings(action="ignore"):
        with h5py.File(path) as file:
            if "#subsystem#" in file:
                raise InputError(f"one of its variables {_OBJECT}")
            items: list[Any] = []
            file.visititems(lambda _, item: items.append(item))
            require_room(sum(item.size for item in items if isinstance(item, h5py.Dataset)))
        return pymatreader.read_mat(path)


def _unpacked(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Unpack MATLAB's variables. A struct's fields go by their own names, and X{2} is X2."""
    from scipy.sparse import issparse

    if isinstance(value, dict):
        for field in (field for field in value if not field.startswith("__")):
            yield from _unpacked(field, value[field])
    elif issparse(value):
        require_room(prod(value.shape))
        value.check_format(full_check=True)  # `toarray` trusts the indices
        if (np.diff(value.indptr) < 0).any():
            raise ValueError(f"the columns of {name!r} are out of order")
        yield name, value.toarray()
    elif isinstance(value, list) or np.isscalar(value):  # how version 7.3 gives cells and scalars
        cells = value if isinstance(value, list) else [value]
        yield from _unpacked(name, np.fromiter(map(np.asarray, cells), object))
    elif type(value) is not np.ndarray:
        raise InputError(f"{name!r} {_OBJECT}")
    elif value.dtype.names and value.size == 1:
        yield from _unpacked(name, {field: value[field].item() for field in value.dtype.names})
    elif value.dtype != object:
        yield name, value
    elif all(np.size(cell) <= 1 and isinstance(cell, np.ndarray) for cell in value.flat):
        texts = [str(cell.item()) if cell.size else "" for cell in value.flat]
        yield name, np.array(texts).reshape(value.shape)
    else:
        yield from _unpacked(name, {f"{name}{n}": cell for n, cell in enumerate(value.flat, 1)})


def _choose(arrays: Mapping[str, Array], wanted: str | int | None) -> str:
    tables = [name for name, array in arrays.items() if array.ndim in (1, 2) and array.size]
    matrices = [name for name in tables if not _is_vector(arrays[name])]
    matrices = matrices or [name for name in tables if not is_called_a_label(name)] or tables
    if wanted is not None and len(arrays) > 1:
        if wanted not in tables:
            raise InputError(unknown("matrix", wanted, tables))
        return str(wanted)
    if len(matrices) == 1 and all(array.ndim < 3 for array in arrays.values()):
        return matrices[0]
    shapes = ", ".join(f"{name!r} of shape {array.shape}" for name, array in arrays.items())
    remedy = f"choose one with {option('sheet')}" if len(arrays) > 1 else "a table has two axes"
    raise InputError(f"it holds {shapes or 'no array'}; {remedy}")


def _is_vector(array: Array) -> bool:
    return array.ndim in (1, 2) and array.size == max(array.shape)


def _cells(array: Array, options: Format) -> Cells:
    kind = array.dtype.kind
    if kind in "bf" or (kind in "iu" and np.abs(array).max() < 2**53):
        return Cells.of_numbers(array)
    if kind not in "iuSUM":
        raise InputError(f"an array holds {array.dtype}; save it as real numbers or text")
    texts = as_text(array, options.encoding, NAME_ENCODING).ravel().tolist()
    return Cells.of_texts(texts, options.decimal).rearranged(lambda flat: flat.reshape(array.shape))
