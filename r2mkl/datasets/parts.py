"""The parts into which a publisher splits a data set, and the names that they go by."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.types import Array

Part: TypeAlias = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = ("train", "val", "test")
PART_NAMES: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


def split_masks(sizes: Mapping[Part, int]) -> tuple[Array | None, Array | None]:
    """Return `is_test` and `is_development` for rows that come part by part, as `sizes` lists them.

    Validation rows are the test rows where there are no others.
    """
    parts = np.repeat(list(sizes), list(sizes.values()))
    if "test" in sizes and "val" in sizes:
        return parts == "test", parts == "val"
    return parts != "train" if len(sizes) > 1 else None, None
