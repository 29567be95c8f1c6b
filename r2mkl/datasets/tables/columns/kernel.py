"""A precomputed kernel: a row for each subject, and a column for each training subject.

Its sheet begins with any row names, and then the position column that `Layout.kernels` describes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.joining import read_ids
from r2mkl.datasets.tables.columns.schema import POSITION
from r2mkl.datasets.tables.sheets.cells import NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet, numbered

_ROUNDING = 1e-4  # forgiven, relative to the largest entry, as in kernels.precomputed


def training_kernel(sheet: Sheet, name: str) -> Sheet:
    """Read the kernel among the training subjects, whom its rows or else its columns may name."""
    ids, entries = _split(sheet, len(sheet))
    is_named = entries.has_header and len(entries.names) == len(sheet)
    if is_named and not ids and entries.names != list(map(str, range(len(sheet)))):
        ids = entries.names
    kernel = _arranged(entries, name, ids, ids or numbered(len(sheet)), is_named and bool(ids))
    kernel.numbers[:, 1] = np.arange(len(sheet))
    _require_kernel(kernel.numbers[:, 2:], f"{sheet.path}: the kernel {name!r}")
    return kernel


def new_kernel(sheet: Sheet, name: str, subjects: Sequence[str], are_named: bool) -> Sheet:
    """Read new subjects' entries for the training `subjects`."""
    ids, entries = _split(sheet, len(subjects))
    return _arranged(entries, name, ids, subjects, by_name=are_named and sheet.has_header)


def _split(sheet: Sheet, n_subjects: int) -> tuple[list[str], Sheet]:
    """Return the names of the rows, if it has any, and the other columns."""
    first, is_one_wider = sheet.cells[:, 0], sheet.has_header and len(sheet.names) == n_subjects + 1
    are_numbered = is_one_wider and not (first.numbers % 1 > 0).any()
    if not (sheet.has_row_names or (first.kinds == WORD).all() or are_numbered):
        return [], sheet
    entries = replace(sheet, names=sheet.names[1:], cells=sheet.cells[:, 1:])
    return read_ids(Column(sheet, 0)), entries


def _arranged(
    entries: Sheet, name: str, ids: list[str], subjects: Sequence[str], by_name: bool
) -> Sheet:
    """Put the columns in the order of the `subjects`, after the `ids` and an unknown position."""
    absent = sorted(set(subjects) - set(entries.names)) if by_name else []
    if absent or (not by_name and len(entries.names) != len(subjects)):
        lacking = f", without the columns {quoted(absent)}" if absent else ""
        raise InputError(
            f"{entries.path}: the kernel {name!r} needs a row for each subject and a column for "
            f"each training subject: expected the shape {(len(entries), len(subjects))}, got "
            f"{entries.numbers.shape}{lacking}. A table of features is a plain view, and no kernel"
        )
    order = list(map(entries.position, subjects) if by_name else range(len(subjects)))
    if (is_faulty := entries.cells.kinds[:, order] != NUMBER).any():
        row, n = np.argwhere(is_faulty)[0]
        column = Column(entries, order[n])
        column.require_numbers()
        remedy = "leave a subject that lacks this view out of the file"
        raise column.error(row, f"the kernel {name!r} has a missing entry; {remedy}")
    row_names = Cells.of_texts(ids or [""] * len(entries), entries.cells.decimal)
    positions = Cells.of_numbers(np.full(len(entries), np.nan))
    cells = Cells.beside([row_names, positions, entries.cells[:, order]])
    names = ["", POSITION, *subjects]
    return replace(entries, names=names, cells=cells, has_header=bool(ids), has_row_names=bool(ids))


def _require_kernel(K: Floats, subject: str) -> None:
    slack = _ROUNDING * (np.abs(K).max() or 1.0)
    i, j = np.unravel_index(np.abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > slack:
        entry = f"row {i + 1}, column {j + 1} is {K[i, j]:g}, and its mirror image {K[j, i]:g}"
        raise InputError(f"{subject} is not symmetric: {entry}")
    try:
        np.linalg.cholesky(K + slack * len(K) ** 0.5 * np.eye(len(K)))
    except np.linalg.LinAlgError:
        remedy = "if it holds distances d, save exp(-d / mean(d))"
        raise InputError(f"{subject} is not positive semi-definite; {remedy}") from None
