"""A table from named arrays: one matrix, and the vectors that go with its rows or columns."""

import logging
from collections.abc import Mapping

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import quoted
from r2mkl.core.types import Array
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered
from r2mkl.datasets.tables.wording import IF_TURNED, option

LABEL_NAMES = ("y", "label", "labels", "class", "classes", "target", "targets", "gnd")
_log = logging.getLogger(__name__)


def sheet_of(path: str, arrays: Mapping[str, Array], options: Format, format_name: str) -> Sheet:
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
    if not columns and (labels := [name for name in across if name.lower() in LABEL_NAMES]):
        raise InputError(
            f"{labels[0]!r} has a value for each column of {chosen!r}, not for each row; "
            + IF_TURNED
        )
    if unused := sorted(set(arrays) - {chosen, *columns, *headers}):
        _log.info("%s: left out the arrays %s", path, quoted(unused))
    order = sorted(columns, key=lambda name: name.lower() in LABEL_NAMES)
    names = _cells(across[headers[0]], options).texts() if headers else numbered(n_columns)
    cells = Cells.beside([_cells(each, options) for each in (matrix, *(columns[n] for n in order))])
    return Sheet(
        path,
        names + order,
        cells.marking(options.missing),
        counting(n_rows),
        {"format": format_name},
        unit="column" if options.transpose else "row",
        has_header=bool(headers or order),
        aliases={"first": n_columns + len(order) - 1} if order else {},
    )


def _choose(arrays: Mapping[str, Array], wanted: str | int | None) -> str:
    tables = [name for name, array in arrays.items() if array.ndim in (1, 2) and array.size]
    matrices = [name for name in tables if not _is_vector(arrays[name])]
    matrices = matrices or [name for name in tables if name.lower() not in LABEL_NAMES] or tables
    if wanted is not None and len(arrays) > 1:
        if wanted not in tables:
            raise InputError(unknown("matrix", wanted, tables))
        return str(wanted)
    if len(matrices) == 1 and all(array.ndim < 3 for array in arrays.values()):
        return matrices[0]
    shapes = ", ".join(f"{name!r} of shape {array.shape}" for name, array in arrays.items())
    remedy = (
        f"choose a matrix with {option('sheet')}" if len(arrays) > 1 else "a table has two axes"
    )
    raise InputError(f"it holds {shapes or 'no array'}; {remedy}")


def _is_vector(array: Array) -> bool:
    return array.ndim in (1, 2) and array.size == max(array.shape)


def _cells(array: Array, options: Format) -> Cells:
    kind = array.dtype.kind
    if kind in "bf" or (kind in "iu" and np.abs(array).max() < 2**53):
        return Cells.of_numbers(array)
    if kind not in "iuSUM":
        raise InputError(f"an array holds {array.dtype}; save it as real numbers or text")
    texts = np.char.decode(array, errors="replace") if kind == "S" else array.astype(str)
    cells = Cells.of_texts(texts.ravel().tolist(), options.decimal)
    return cells[np.arange(array.size).reshape(array.shape)]
