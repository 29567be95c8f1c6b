"""The parts into which a publisher splits a data set, and the names that they go by."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.types import Array

Part: TypeAlias = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = ("train", "val", "test")
_WORDS: dict[Part, tuple[str, ...]] = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing"),
}
PART_NAMES = {
    word + ending: part for part in PARTS for word in _WORDS[part] for ending in ("", "_set")
}


def split_masks(sizes: Mapping[Part, int]) -> tuple[Array | None, Array | None]:
    """Return `is_test` and `is_development` for rows that come part by part, as `sizes` lists them.

    Validation rows are the test rows where there are no others.
    """
    parts = np.repeat(list(sizes), list(sizes.values()))
    if "test" in sizes and "val" in sizes:
        return parts == "test", parts == "val"
    return parts != "train" if len(sizes) > 1 else None, None
