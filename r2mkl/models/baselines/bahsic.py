"""BAHSIC (Song and others 2007): rank features by HSIC, then train an RBF SVM on the best."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import RBF, Rescaled
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.kernel_svm.classifier import KernelSVMClassifier
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.solvers.baselines.hsic import rank_by_hsic

_STANDARD_WIDTH = 2.0  # the mean squared difference in a standardised column


@dataclass(frozen=True)
class _RankedSVM:
    importances: Floats
    svm: KernelSVMClassifier

    @property
    def converged(self) -> bool:
        return self.svm.converged_


@dataclass(frozen=True)
class _TopOfRanking:
    X: Floats
    labels: Ints
    ranking: Ints
    rescaling: ColumnRescaling
    C: float
    width: float

    def solve(self) -> _RankedSVM:
        return self._train(np.arange(self.X.shape[1]))

    def restrict(self, previous: _RankedSVM, kept: Ints) -> _RankedSVM:
        return self._train(kept)

    def _train(self, kept: Ints) -> _RankedSVM:
        importances = np.zeros(self.X.shape[1])
        importances[kept] = 1 / self.ranking[kept]
        shifts, scales = self.rescaling.shifts[kept], self.rescaling.scales[kept]
        kernel = Rescaled(RBF(1 / (self.width * len(kept))), shifts, scales)
        svm = KernelSVMClassifier(C=self.C, kernel=kernel)
        return _RankedSVM(importances, svm.fit(self.X[:, kept], self.labels))


@estimator_class(kw_only=True)
class BAHSICClassifier(SelectingClassifier[_RankedSVM]):
    """An RBF SVM on the features that backward elimination finds the labels depend on most.

    With m features left, each round computes the unbiased Hilbert-Schmidt independence criterion
    (HSIC) between the labels and the rows without each feature. It drops the
    ``floor(step * m) + 1`` features whose absence leaves that highest. The ranking serves all
    classes, and the SVM is one against one.

    Parameters
    ----------
    C : float
        The weight of the SVM's hinge loss.
    width : float or "scale"
        On m features, HSIC and the SVM both use the kernel ``exp(-|x - z|^2 / (width m))``.
        "scale" is 2 on columns that are first given equal ranges and a mean variance of 1. A number
        applies to the columns as they are.
    step : float
        The share of the remaining features that each round drops, beside one more.
    max_features : int or None
        How many features to keep. The method only ranks, so None keeps them all.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        Each feature's rank, which is 1 for the most useful.
    svm_ : KernelSVMClassifier
        The SVM, on the selected columns and class indices.

    Notes
    -----
    The labels' kernel is linear, on codes of 1 / (rows in the class) and -1 / (other rows). Time
    and memory grow with the square of the rows. Ranking and classifying with the same kernel is
    this library's choice.

    References
    ----------
    Song, Smola, Gretton, Borgwardt and Bedo, "Supervised Feature Selection via Dependence
    Estimation", ICML 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import BAHSICClassifier
    >>> X = np.random.default_rng(0).normal(size=(150, 6))
    >>> BAHSICClassifier(max_features=2).fit(X, X[:, 1] * X[:, 4] > 0).selected_
    array([1, 4])
    """

    C: Positive = 10.0
    width: Positive | Literal["scale"] = "scale"
    step: Fraction = 0.1
    max_features: Count | None = None

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, n_features = shape
        n_pairs = n_rows**2 / 2
        exponentials = n_pairs * n_features * min(1 / self.step, n_features / 2)
        svm = KernelSVMClassifier().estimate_cost(shape, n_classes)
        return Cost(150 * exponentials + svm.flops, max(36 * n_pairs, svm.memory))

    def _problem(self, X: Floats, labels: Ints) -> _TopOfRanking:
        if len(X) < 4:
            raise InputError(f"the unbiased HSIC needs at least 4 rows; got {len(X)}")
        if self.width == "scale":
            rescaling, width = ColumnRescaling.equalizing_ranges(X), _STANDARD_WIDTH
        else:
            rescaling, width = ColumnRescaling.keeping_units(X), self.width
        self.ranking_ = np.argsort(rank_by_hsic(rescaling(X), labels, 1 / width, self.step)) + 1
        return _TopOfRanking(
            X, labels, ranking=self.ranking_, rescaling=rescaling, C=self.C, width=width
        )

    def _set_fitted(self, solution: _RankedSVM) -> None:
        self.svm_ = solution.svm

    def _score_rows(self, X: Floats) -> Floats:
        return self.svm_.decision_function(X[:, self.selected_]).reshape(len(X), -1)
