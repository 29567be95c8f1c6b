"""A precomputed kernel: a row for each subject, and a column for each training subject.

The sheets that are returned begin with the position column that `Layout.kernels` describes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.tables.columns.joining import read_ids
from r2mkl.datasets.tables.columns.schema import POSITION
from r2mkl.datasets.tables.columns.values import require_numbers
from r2mkl.datasets.tables.sheets.cells import NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet, numbered

_ROUNDING = 1e-4  # forgiven, relative to the largest entry, as in kernels.precomputed


def square_kernel(sheet: Sheet, name: str) -> tuple[Sheet, list[str] | None]:
    """Return the entries, with columns in the order of the rows, and the subjects' IDs if any."""
    sheet, ids = _without_row_names(sheet, len(sheet))
    if len(sheet.names) != len(sheet):
        raise InputError(
            f"{sheet.path}: the kernel {name!r} must be square, with a row and a column for each "
            f"subject: expected the shape {(len(sheet), len(sheet))}, got "
            f"{sheet.cells.kinds.shape}. A table of features is a plain view, and no kernel"
        )
    if ids and sheet.has_header:
        if strangers := sorted(set(ids) ^ set(sheet.names)):
            raise InputError(
                f"{sheet.path}: the rows and columns of the kernel {name!r} must name the same "
                f"subjects, and only one of them has {quoted(strangers)}"
            )
        sheet = _columns(sheet, ids)
    elif sheet.has_header and sheet.names != list(map(str, range(len(sheet)))):
        ids = sheet.names
        if repeated := [text for text, count in Counter(ids).items() if count > 1]:
            raise InputError(f"{sheet.path}: IDs occur more than once: {quoted(repeated)}")
    _require_complete(sheet, name)
    _require_kernel(sheet.cells.numbers, f"{sheet.path}: the kernel {name!r}")
    sheet = replace(sheet, names=ids or numbered(len(sheet)), has_header=bool(ids))
    return _with_positions(sheet, np.arange(len(sheet))), ids


def kernel_to_training(
    sheet: Sheet, name: str, subjects: Sequence[str], are_named: bool
) -> tuple[Sheet, list[str] | None]:
    """Return new subjects' entries for the training `subjects`, and their own IDs if any."""
    sheet, ids = _without_row_names(sheet, len(subjects))
    by_name = are_named and sheet.has_header
    present = set(sheet.names)
    absent = [subject for subject in subjects if subject not in present] if by_name else []
    if absent or (not by_name and len(sheet.names) != len(subjects)):
        lacking = f", without the columns {quoted(absent)}" if absent else ""
        raise InputError(
            f"{sheet.path}: the kernel {name!r} needs a row for each new subject and a column for "
            f"each training subject: expected the shape {(len(sheet), len(subjects))}, got "
            f"{sheet.cells.kinds.shape}{lacking}"
        )
    sheet = _columns(sheet, subjects) if by_name else replace(sheet, names=list(subjects))
    _require_complete(sheet, name)
    return _with_positions(sheet, np.full(len(sheet), np.nan)), ids


def _with_positions(sheet: Sheet, positions: Array) -> Sheet:
    cells = Cells.beside([Cells.of_numbers(positions), sheet.cells])
    return replace(sheet, names=[POSITION, *sheet.names], cells=cells)


def _without_row_names(sheet: Sheet, n_subjects: int) -> tuple[Sheet, list[str] | None]:
    is_one_wider = sheet.has_header and len(sheet.names) == n_subjects + 1
    are_whole = not (sheet.cells.numbers[:, 0] % 1 > 0).any()
    if not (
        sheet.has_row_names
        or (sheet.cells.kinds[:, 0] == WORD).all()
        or (is_one_wider and are_whole)
    ):
        return sheet, None
    entries = replace(sheet, names=sheet.names[1:], cells=sheet.cells[:, 1:], has_row_names=False)
    return entries, read_ids(sheet, 0)


def _columns(sheet: Sheet, names: Sequence[str]) -> Sheet:
    order = [sheet.position(name) for name in names]
    return replace(sheet, names=list(names), cells=sheet.cells[:, order])


def _require_complete(sheet: Sheet, name: str) -> None:
    require_numbers(sheet, range(len(sheet.names)))
    if (is_missing := sheet.cells.kinds != NUMBER).any():
        row, column = np.argwhere(is_missing)[0]
        raise InputError(
            f"{sheet.path}: {sheet.place(row, column)}: the kernel {name!r} has a missing entry; "
            "leave a subject that lacks this view out of the file"
        )


def _require_kernel(K: Floats, subject: str) -> None:
    slack = _ROUNDING * (np.abs(K).max() or 1.0)
    i, j = np.unravel_index(np.abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > slack:
        raise InputError(
            f"{subject} is not symmetric: row {i + 1}, column {j + 1} is {K[i, j]:g}, and its "
            f"mirror image {K[j, i]:g}"
        )
    try:
        np.linalg.cholesky(K + slack * len(K) ** 0.5 * np.eye(len(K)))
    except np.linalg.LinAlgError:
        raise InputError(
            f"{subject} is not positive semi-definite: its least eigenvalue is "
            f"{np.linalg.eigvalsh(K)[0]:.3g}. If it holds distances d, save exp(-d / mean(d))"
        ) from None
