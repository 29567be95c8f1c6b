"""L1-regularised logistic regression."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.l1_logistic import solve_l1_logistic


@estimator_class()
class L1LogisticClassifier(SparseLinearClassifier):
    """L1-regularised logistic regression, as a feature selector.

    For labels y of -1 and +1, with no penalty on b, it minimises::

        |w|_1 + C sum(log(1 + exp(-y (w'x + b))))

    Notes
    -----
    The solver takes proximal Newton steps on a growing set of features. It has converged when
    every weight's subgradient is within 0.00001 of zero.

    References
    ----------
    Ng, "Feature Selection, L1 vs. L2 Regularization, and Rotational Invariance", ICML 2004.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import L1LogisticClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 6)) * [1, 1, 1, 1000, 1, 1]
    >>> L1LogisticClassifier(max_features=2).fit(X, X[:, 0] > X[:, 3] / 1000).selected_
    array([0, 3])
    """

    def _solve_binary(self, X: Floats, signs: Floats, C: float) -> Hyperplane:
        return solve_l1_logistic(X, signs, C, self.max_iter)
