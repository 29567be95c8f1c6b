"""The columns that say which point of an experiment a row of results belongs to."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

# The settings that tell published figures apart get a column even when they are not swept.
PUBLISHED_AXES = ("n_codes", "train_per_class", "max_features")


def axis_columns(swept: Iterable[str]) -> dict[str, str]:
    """Name each swept key's column by its last part, unless two would then share a name."""
    last = {dotted: dotted.rsplit(".", 1)[-1] for dotted in swept}
    taken = list(last.values())
    return {dotted: name if taken.count(name) == 1 else dotted for dotted, name in last.items()}


def point_words(point: Mapping[str, Any]) -> list[str]:
    """Word a sweep point, without the axes that are None. A data set's name speaks for itself."""
    return [
        str(value) if axis == "dataset" else f"{axis} {value}"
        for axis, value in point.items()
        if value is not None
    ]


def is_cell_of(cell: Any, value: Any) -> bool:
    """Whether a `value` written in a config picks the rows that have `cell` in its column.

    A column that mixes numbers with words, lists or null is stored as text.
    """
    return bool(cell == value or _spellings(cell) & _spellings(value))


def unmatched(values: Iterable[Any], cells: Collection[Any]) -> list[Any]:
    return [value for value in values if not any(is_cell_of(cell, value) for cell in cells)]


def _spellings(value: Any) -> set[str]:
    return {str(value), json.dumps(value, default=str)}
