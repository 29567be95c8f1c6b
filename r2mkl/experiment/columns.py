"""The columns that say which point of an experiment a row of results belongs to."""

from collections.abc import Iterable, Mapping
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
