"""A delimited text file of numeric features and one label column."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
    try:
        rows = _read_rows(Path(path))
        first, second = list(rows.values())[:2]
        looks_named = any(
            _is_text(a) and not _is_text(b) for a, b in zip(first, second, strict=True)
        )
        has_header = looks_named if header is None else header
        names = rows.pop(min(rows)) if has_header else [str(n + 1) for n in range(len(first))]
        dataset = _as_dataset(rows, names, label, groups, drop)
        if header is None and not has_header:
            _refuse_a_likely_header(dataset.y.tolist())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(dataset, name=Path(path).name)


def _read_rows(path: Path) -> dict[int, list[str]]:
    """Return the rows that are not blank, by line number."""
    rows = {}
    try:
        text = path.read_text(encoding="utf-8-sig")
        reader = csv.reader(text.splitlines(True), delimiter=max("\t;,", key=text[:65536].count))
        for row in filter(any, reader):
            rows[reader.line_num] = [cell.strip() for cell in row]
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"not delimited UTF-8 text: {error}") from error
    if len(rows) < 2:
        raise InputError("it has fewer than two rows")
    width = len(rows[min(rows)])
    for line, row in rows.items():
        if len(row) != width:
            raise InputError(f"line {line}: {len(row)} cells; the first row has {width}")
    return rows


def _as_dataset(
    rows: dict[int, list[str]],
    names: list[str],
    label: str,
    groups: str | None,
    drop: Sequence[str],
) -> Dataset:
    positions = {"first": 0, "last": len(names) - 1} | {n: i for i, n in enumerate(names)}
    for name in (label, groups, *drop):
        if name is not None and name not in positions:
            raise InputError(unknown("column", name, positions))
    texts = [positions[name] for name in (label, groups) if name is not None]
    set_aside = {*texts, *(positions[name] for name in drop)}
    features = [position for position in range(len(names)) if position not in set_aside]
    if not features:
        raise InputError("no feature column; cells must be separated by commas, semicolons or tabs")
    _check_names([names[position] for position in features + texts[:1]])
    _check_cells(rows, names, features, texts)
    columns = list(zip(*rows.values(), strict=True))
    _check_labels(columns[texts[0]])
    return Dataset(
        X=np.column_stack([list(map(float, columns[position])) for position in features]),
        y=np.array(columns[texts[0]]),
        groups=None if groups is None else np.array(columns[texts[1]]),
        feature_names=tuple(names[position] for position in features),
    )


def _check_names(names: list[str]) -> None:
    if "" in names:
        raise InputError("a column has no name; if it is a row index, add `drop: [first]`")
    ((name, count),) = Counter(names).most_common(1)
    if count > 1:
        raise InputError(f"{count} columns are named {name!r}; rename or remove all but one")


def _check_cells(
    rows: dict[int, list[str]], names: list[str], features: list[int], texts: list[int]
) -> None:
    missing = [
        f"line {line}, column {names[position]!r}"
        for line, row in rows.items()
        for position in features + texts
        if row[position].casefold() in _MISSING
    ]
    if missing:
        places = "; ".join(missing[:5]) + "; ..." * (len(missing) > 5)
        raise InputError(
            f"missing values: {len(missing)} ({places}). Fill them in or remove the rows."
        )
    for line, row in rows.items():
        for position in features:
            if _is_text(cell := row[position]) or not math.isfinite(float(cell)):
                raise InputError(
                    f"line {line}, column {names[position]!r}: {cell!r} is not a finite number "
                    "with a decimal point; mend it, or list the column under `drop`"
                )


def _check_labels(labels: Sequence[str]) -> None:
    seen: dict[str | float, str] = {}
    for label in dict.fromkeys(labels):
        meaning = label.casefold().rstrip(".") if _is_text(label) else float(label)
        # Single letters may well differ only in case, as in character recognition.
        if len(twin := seen.setdefault(meaning, label)) + len(label) > 2 and twin != label:
            raise InputError(
                f"the labels {twin!r} and {label!r} look like one class; make them equal"
            )


def _refuse_a_likely_header(labels: list[str]) -> None:
    if labels.count(labels[0]) == 1 and len(set(labels)) < len(labels) / 2:
        raise InputError(
            f"the first row's label {labels[0]!r} occurs nowhere else; say whether that row names "
            "the columns with `header: true` or `header: false`"
        )


def _is_text(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return cell.casefold() not in _MISSING
    return False
