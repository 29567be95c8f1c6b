"""Rough resource estimates, for dry runs and for choosing the number of workers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """What a piece of work needs, to within a factor of about two.

    Estimators return one from `estimate_cost(shape, n_classes)`, where `shape` is that of `X`.
    `flops` is the float32 matrix-product work that takes as long; `memory` is the peak in bytes,
    beside the input itself. An estimator that reads lazy rows tile by tile says in `passes` how
    often; any other computes them all at once. `disk` is scratch space, in bytes.
    """

    flops: float
    memory: float
    passes: float | None = None
    disk: float = 0.0
