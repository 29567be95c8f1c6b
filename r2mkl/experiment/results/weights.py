"""The weights that each run gave its kernels or features, and the file that keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from r2mkl.core.types import Array, Floats
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.cache.store import Entry

_NONE = -1


@dataclass(frozen=True, eq=False)
class Weights:
    """One run's weights: `names` (M,), and `values` (classes, M), or (1, M) for a single set."""

    names: Array
    values: Floats

    @property
    def shares(self) -> Floats:
        """Each set's sizes, scaled to sum to one."""
        sizes = np.abs(self.values.astype(float))
        return sizes / np.where(sizes.any(axis=1), sizes.sum(axis=1), 1)[:, None]


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What the features tile, row by row, in a `grid` of shape (2,).

    `means`, of shape (classes, height, width), are each class's mean training image, in grey.
    """

    grid: Array
    classes: Array
    means: Array


def pack_weights(weights: Sequence[Weights | None], backdrops: Mapping[str, Backdrop]) -> Entry:
    """Number the distinct sets of names, and keep each once, above the runs that have it."""
    keys = [each and digest(each.names, each.values.shape) for each in weights]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(filter(None, keys)))}
    of_row = np.array([numbers[key] if key else _NONE for key in keys], np.int32)
    arrays: dict[str, Array] = {"kernel_set": of_row, "backdrops": np.array(list(backdrops), str)}
    for number in numbers.values():
        own = [each for each, at in zip(weights, of_row, strict=True) if each and at == number]
        arrays[f"{number}/names"] = own[0].names
        arrays[f"{number}/values"] = np.array([each.values for each in own])
    for number, backdrop in enumerate(backdrops.values()):
        arrays |= {f"backdrop{number}/{name}": part for name, part in vars(backdrop).items()}
    return arrays


def unpack_weights(arrays: Entry) -> tuple[list[Weights | None], dict[str, Backdrop]]:
    of_row = arrays["kernel_set"]
    weights: list[Weights | None] = [None] * len(of_row)
    for number in set(of_row.tolist()) - {_NONE}:
        names, places = arrays[f"{number}/names"], np.flatnonzero(of_row == number)
        for at, values in zip(places, arrays[f"{number}/values"], strict=True):
            weights[at] = Weights(names, values)
    backdrops = {
        name: Backdrop(*(arrays[f"backdrop{n}/{part}"] for part in ("grid", "classes", "means")))
        for n, name in enumerate(arrays["backdrops"].tolist())
    }
    return weights, backdrops
