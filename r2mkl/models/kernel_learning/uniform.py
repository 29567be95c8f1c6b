"""The baselines that learn nothing: the sum and the product of equally weighted kernels."""

from abc import abstractmethod
from typing import Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive, check_params
from r2mkl.core.types import Array, Floats
from r2mkl.models.kernel_learning.mkl import MKLClassifier
from r2mkl.models.kernel_svm.classifier import KernelSVMClassifier
from r2mkl.models.labels import ScoringClassifier


@offers(cost=True)
@estimator_class(kw_only=True)
class _Uniform(ScoringClassifier, BaseEstimator):
    """An SVM on one equally weighted RBF kernel per column.

    Parameters
    ----------
    C
        The weight of the hinge loss, as in scikit-learn.
    width
        Divides each column's squared difference.

    Attributes
    ----------
    svm_
        The fitted estimator that does the work.
    converged_
        Whether its solver reached its tolerance.
    """

    C: Positive = 10.0
    width: Positive = 1.0

    @abstractmethod
    def _svm(self, n_features: int) -> MKLClassifier | KernelSVMClassifier: ...

    def fit(self, X: Array, y: Array) -> Self:
        """Train on `X` (samples, features) and `y` (samples,)."""
        check_params(self)
        X, y = validate_data(self, X, y)
        self.svm_ = self._svm(X.shape[1]).fit(X, y)
        self.classes_, self.converged_ = self.svm_.classes_, self.svm_.converged_
        return self

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return self._svm(shape[1]).estimate_cost(shape, n_classes)

    def _scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return self.svm_.decision_function(X).reshape(len(X), -1)


@estimator_class()
class UniformMKLClassifier(_Uniform):
    """An SVM on K = mean_l exp(-(x_l - z_l)^2 / width): MKL without the learning."""

    def _svm(self, n_features: int) -> MKLClassifier:
        return MKLClassifier(C=self.C, widths=self.width, method="uniform", share_weights=True)


@estimator_class()
class UniformGMKLClassifier(_Uniform):
    """An SVM on K = exp(-mean_l (x_l - z_l)^2 / width): GMKL without the learning."""

    def _svm(self, n_features: int) -> KernelSVMClassifier:
        return KernelSVMClassifier(C=self.C, gamma=1 / (n_features * self.width))
