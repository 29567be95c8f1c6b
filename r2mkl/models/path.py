"""How an estimator offers many values of one parameter for the price of about one training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from r2mkl.core.types import Array


@dataclass(frozen=True)
class Stage:
    """What the model at one value of the path parameter predicts, and facts about its fit."""

    predictions: Array
    fit_seconds: float
    converged: bool
    n_selected: int | None = None


@runtime_checkable
class HasPath(Protocol):
    """An estimator whose sweeps and tuning over `path_parameter` share their work."""

    path_parameter: ClassVar[str]

    def predict_path(
        self, X: Array, y: Array, X_new: Array, values: Sequence[Any]
    ) -> Iterator[Stage]:
        """Train on `X` and `y`, and yield one stage per value, in the order of `values`.

        A stage is what a plain `fit` at that value would predict for `X_new`, whatever the other
        values are. The estimator itself is left as it was.
        """
        ...
