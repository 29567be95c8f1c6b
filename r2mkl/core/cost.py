"""Rough resource estimates, for dry runs and for choosing the number of workers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """What a piece of work needs, to within a factor of about two.

    Estimators return one from `estimate_cost(shape, n_classes)`, where `shape` is that of `X`.
    `flops` is the float32 matrix-product work that takes as long; `memory` is the peak in bytes,
    beside the input itself.
    """

    flops: float
    memory: float
