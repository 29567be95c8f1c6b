"""A delimited text file of numeric features and one label column."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.datasets.dataset import Dataset

_MISSING = frozenset({"", "?", "na", "n/a", "nan"})


def table(
    path: str,
    label: str = "last",
    groups: str | None = None,
    drop: Sequence[str] = (),
    header: bool | None = None,
) -> Dataset:
    """Read a UTF-8 file whose cells are separated by commas, semicolons or tabs.

    `label`, `groups` and `drop` name columns, or are `first` or `last`. Unless `header` settles
    it, the first row is a header when it has text above a number.
    """
    rows = _read_rows(Path(path))
    first, second = list(rows.values())[:2]
    if header is None:
        header = any(_is_text(a) and not _is_text(b) for a, b in zip(first, second, strict=True))
    names = rows.pop(min(rows)) if header else [str(n + 1) for n in range(len(first))]

    def column(name: str) -> int:
        positions = {"first": 0, "last": len(names) - 1} | {n: i for i, n in enumerate(names)}
        if name not in positions:
            raise InputError(f"{path}: {unknown('column', name, positions)}")
        return positions[name]

    def cells(position: int, numeric: bool) -> list[str]:
        for line, row in rows.items():
            if problem := _problem(row[position], numeric):
                raise InputError(f"{path}, line {line}, column {names[position]!r}: {problem}")
        return [row[position] for row in rows.values()]

    set_aside = {column(name) for name in (label, groups, *drop) if name is not None}
    features = [position for position in range(len(names)) if position not in set_aside]
    if not features:
        raise InputError(f"{path} has no feature column beside the label")
    return Dataset(
        X=np.column_stack([list(map(float, cells(position, True))) for position in features]),
        y=np.array(cells(column(label), False)),
        groups=None if groups is None else np.array(cells(column(groups), False)),
        feature_names=tuple(names[position] for position in features),
    )


def _read_rows(path: Path) -> dict[int, list[str]]:
    """Return the rows that are not blank, by line number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        reader = csv.reader(text.splitlines(True), delimiter=max("\t;,", key=text[:65536].count))
        rows = {reader.line_num: [cell.strip() for cell in row] for row in reader if any(row)}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not delimited UTF-8 text: {error}") from error
    if len(rows) < 2:
        raise InputError(f"{path} has fewer than two rows")
    width = len(rows[min(rows)])
    for line, row in rows.items():
        if len(row) != width:
            raise InputError(f"{path}, line {line}: {len(row)} cells; the first row has {width}")
    return rows


def _is_text(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return cell.casefold() not in _MISSING
    return False


def _problem(cell: str, numeric: bool) -> str | None:
    if cell.casefold() in _MISSING:
        return f"the value is missing ({cell!r}); fill it in or remove the row"
    if numeric and (_is_text(cell) or not math.isfinite(float(cell))):
        return f"{cell!r} is not a finite number; mend it, or list the column under `drop`"
    return None
