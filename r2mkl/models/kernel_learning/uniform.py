"""The baselines that learn nothing: the sum and the product of equally weighted kernels."""

from abc import abstractmethod
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive, check_params
from r2mkl.core.types import Floats
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.kernel_learning.mkl import MKLClassifier
from r2mkl.models.kernel_svm.classifier import KernelSVMClassifier
from r2mkl.rows.validation import refuse_list_of_matrices


@offers(cost=True)
@estimator_class(kw_only=True)
class _Uniform(ProbabilityClassifier, BaseEstimator):
    """An SVM on one equally weighted RBF kernel for each column.

    Parameters
    ----------
    C : float
        The weight of the hinge loss, as in scikit-learn's `SVC`.
    width : float or "scale"
        What each column's squared difference is divided by. "scale" derives it from the training
        rows, by the rule ``gamma="robust"``, and is 1 on standardised columns.

    Attributes
    ----------
    svm_ : MKLClassifier or KernelSVMClassifier
        The fitted estimator that does the work.
    converged_ : bool
        Whether its solver reached its tolerance.
    """

    C: Positive = 10.0
    width: Positive | Literal["scale"] = "scale"

    @abstractmethod
    def _svm(self, n_features: int) -> MKLClassifier | KernelSVMClassifier: ...

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and labels `y` of shape (n_samples,).

        `groups` are the rows that the folds of `probability` keep together.
        """
        check_params(self)
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y)
        self.svm_ = self._svm(X.shape[1]).fit(X, y)
        self.classes_, self.converged_ = self.svm_.classes_, self.svm_.converged_
        self._calibrate(X, y, groups=groups)
        return self

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return self._svm(shape[1]).estimate_cost(shape, n_classes)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return self.svm_.decision_function(X).reshape(len(X), -1)


@estimator_class()
class UniformMKLClassifier(_Uniform):
    """An SVM on the mean of one RBF kernel for each column: MKL without the learning.

    The kernel is ``mean_l exp(-(x_l - z_l)^2 / width)``. With more than two classes there is one
    SVM for each class against the rest.

    Examples
    --------
    >>> from r2mkl import UniformMKLClassifier
    >>> X, y = [[10, 0], [20, 1], [80, 0], [90, 1]], ["low", "low", "high", "high"]
    >>> UniformMKLClassifier().fit(X, y).predict([[15, 1], [85, 0]]).tolist()
    ['low', 'high']
    """

    def _svm(self, n_features: int) -> MKLClassifier:
        svm = MKLClassifier(C=self.C, method="uniform", share_weights=True)
        return svm if self.width == "scale" else svm.set_params(gamma="auto", widths=self.width)


@estimator_class()
class UniformGMKLClassifier(_Uniform):
    """An SVM on the product of one RBF kernel for each column: GMKL without the learning.

    The kernel is ``exp(-mean_l (x_l - z_l)^2 / width)``, which is an ordinary RBF kernel. With more
    than two classes there is one SVM for each pair of them.

    Examples
    --------
    >>> from r2mkl import UniformGMKLClassifier
    >>> X, y = [[0, 0], [50, 50], [0, 50], [50, 0]], ["same", "same", "other", "other"]
    >>> UniformGMKLClassifier().fit(X, y).predict([[45, 45], [5, 45]]).tolist()
    ['same', 'other']
    """

    def _svm(self, n_features: int) -> KernelSVMClassifier:
        if self.width == "scale":
            return KernelSVMClassifier(C=self.C, gamma="robust")
        return KernelSVMClassifier(C=self.C, gamma=1 / (n_features * self.width))
