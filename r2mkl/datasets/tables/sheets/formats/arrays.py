"""NumPy and MATLAB files: one matrix, and the vectors that go with its rows or columns."""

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
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.matlab import load_variables
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered

_OBJECT = "is a MATLAB object, such as a table or a string; save it with writetable"


def read(content: Content, format_name: str) -> Sheet:
    arrays, options = _named_arrays(content, format_name), content.options
    array = arrays.pop(chosen := _choose(arrays, options.sheet))
    matrix = array.reshape(len(array), -1).T if options.transpose else array.reshape(len(array), -1)
    n_rows, n_columns = matrix.shape
    require_room(matrix.size, n_columns)
    vectors = {name: each.ravel() for name, each in arrays.items() if _is_vector(each)}
    columns = sorted((n for n in vectors if len(vectors[n]) == n_rows), key=is_called_a_label)
    across = [name for name, each in vectors.items() if len(each) == n_columns != n_rows]
    headers = [name for name in across if vectors[name].dtype.kind in "SU"][:1]
    if not columns and (label := next(filter(is_called_a_label, across), None)):
        problem = f"{label!r} has a value for each column of {chosen!r}, not for each row"
        raise InputError(f"{problem}; {IF_TURNED}")
    if unused := sorted(set(arrays) - {*columns, *headers}):
        content.note(f"left out the arrays {quoted(unused)}")
    names = _cells(vectors[headers[0]], options).texts() if headers else numbered(n_columns)
    parts = [_cells(each, options) for each in (matrix, *(vectors[name] for name in columns))]
    return Sheet(
        content.path,
        names + columns,
        Cells.beside(parts).marking(options.missing),
        counting(n_rows),
        {"format": format_name},
        unit="column" if options.transpose else "row",
        has_header=bool(headers or columns),
        aliases={"first": n_columns + len(columns) - 1} if columns else {},
    )


def _named_arrays(content: Content, format_name: str) -> dict[str, Array]:
    if format_name == "MATLAB" and not content.starts_with(b"MATLAB 5"):
        return _read_hdf5(content)
    with suspecting_damage(), content.open() as file:
        if format_name == "npz":
            archive = ZipFile(file)
            return {n.removesuffix(".npy"): read_array(archive.open(n)) for n in content.members}
        if format_name == "npy":
            return {"array": read_array(file)}
        return dict(_unpacked("", load_variables(file.read())))


def _read_hdf5(content: Content) -> dict[str, Array]:
    """Read the variables of a MATLAB 7.3 file."""
    import h5py
    import pymatreader

    with content.copy_on_disk() as path, suspecting_damage(), h5py.File(path) as file:
        if "#subsystem#" in file:
            raise InputError(f"one of its variables {_OBJECT}")
        names: list[str] = []
        file.visit(names.append)
        require_room(sum(getattr(file[name], "size", 0) for name in names))
        with warnings.catch_warnings(action="ignore"):
            return dict(_unpacked("", pymatreader.read_mat(path)))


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
