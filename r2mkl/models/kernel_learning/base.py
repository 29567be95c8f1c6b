"""What exact and approximate kernel learning share: the fit, and the record of its descent."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from r2mkl.core.parameters import check_params
from r2mkl.core.types import Array, Floats
from r2mkl.models.feature_budget import BudgetedSelector
from r2mkl.models.kernel_learning.problem import KernelProblem, KernelSolution, Part


class KernelSelector(BudgetedSelector[KernelSolution[Part]]):
    """A selector whose candidates are kernels. `_pose` names them, and `_adopt` weighs them."""

    kernel_names_: Array
    kernel_weights_: Floats

    @abstractmethod
    def _pose(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[Any, Part]: ...

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Train on `X` (samples, features) and `y` (samples,); `sample_weight` multiplies `C`."""
        check_params(self)
        return self._fit(self._pose(X, y, sample_weight))

    def _record_descents(self, parts: Sequence[Part]) -> None:
        self.objective_history_ = [part.values for part in parts]
        self.objective_ = np.array([part.values[-1] for part in parts])
        self.stationarity_ = np.array([part.stationarity for part in parts])
        self.n_iter_ = max(len(part.values) for part in parts)

    def _weights(self, solution: KernelSolution[Part]) -> tuple[Floats, Sequence[str]]:
        return self.kernel_weights_, self.kernel_names_.tolist()
