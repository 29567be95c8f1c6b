"""BAHSIC (Song and others 2007): rank features by HSIC, then train an RBF SVM on the best."""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive
from r2mkl.core.types import Floats, Ints
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.kernel_svm.classifier import KernelSVMClassifier
from r2mkl.solvers.baselines.hsic import rank_by_hsic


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
    C: float
    width: float

    def solve(self) -> _RankedSVM:
        return self._train(np.arange(self.X.shape[1]))

    def restrict(self, previous: _RankedSVM, kept: Ints) -> _RankedSVM:
        return self._train(kept)

    def _train(self, kept: Ints) -> _RankedSVM:
        importances = np.zeros(self.X.shape[1])
        importances[kept] = 1 / self.ranking[kept]
        svm = KernelSVMClassifier(C=self.C, gamma=1 / (self.width * len(kept)))
        return _RankedSVM(importances, svm.fit(self.X[:, kept], self.labels))


@estimator_class(kw_only=True)
class BAHSICClassifier(SelectingClassifier[_RankedSVM]):
    """An RBF SVM on the features that backward elimination finds the labels depend on most.

    Parameters
    ----------
    C
        The weight of the SVM's loss.
    width
        On m features, HSIC and the SVM both use exp(-|x - z|^2 / (width m)).
    step
        The share of the remaining features that each round of the ranking drops, plus one.
    max_features
        How many to keep. The method only ranks, so None keeps them all.

    Attributes
    ----------
    ranking_
        Of shape (features,); 1 for the most useful.
    svm_
        The `KernelSVMClassifier`, on the selected columns and class indices.
    """

    C: Positive = 10.0
    width: Positive = 2.0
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
        self.ranking_ = np.argsort(rank_by_hsic(X, labels, 1 / self.width, self.step)) + 1
        return _TopOfRanking(X, labels, self.ranking_, self.C, self.width)

    def _adopt(self, solution: _RankedSVM) -> None:
        self.svm_ = solution.svm

    def _score_rows(self, X: Floats) -> Floats:
        return self.svm_.decision_function(X[:, self.selected_]).reshape(len(X), -1)
