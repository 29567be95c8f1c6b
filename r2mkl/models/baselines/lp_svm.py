"""The 1-norm SVM, a linear program (Fung and Mangasarian 2004)."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.sparse_svm import solve_lp_svm


@estimator_class()
class LPSVMClassifier(SparseLinearClassifier):
    """The 1-norm SVM, a linear program, as a feature selector.

    For labels y of -1 and +1, with no penalty on b, it minimises::

        |w|_1 + C sum(max(0, 1 - y (w'x + b)))

    Notes
    -----
    The solver is a dense interior-point method, which has converged at a relative duality gap of
    1e-8. A step factorises a matrix whose side is the smaller of rows and columns, so tall and wide
    data are both quick, and data with many thousands of both are not.

    Vanishing weights are set to exactly zero. The GMKL slides count every feature as kept, so the
    counts here are lower.

    References
    ----------
    Fung and Mangasarian, "A Feature Selection Newton Method for Support Vector Machine
    Classification", Computational Optimization and Applications 2004.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import LPSVMClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 6)) * [1, 1, 1, 1000, 1, 1]
    >>> LPSVMClassifier(max_features=2).fit(X, X[:, 0] > X[:, 3] / 1000).selected_
    array([0, 3])
    """

    def _solve_binary(self, X: Floats, signs: Floats, C: float) -> Hyperplane:
        return solve_lp_svm(X, signs, C, self.max_iter)
