"""The sparse SVM's QCQP relaxation (Chan, Vasconcelos and Lanckriet 2007)."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.sparse_svm import solve_qcqp_svm


@estimator_class(kw_only=True)
class SparseSVMClassifier(SparseLinearClassifier):
    """The sparse SVM, a convex relaxation of a cap on the number of features.

    For labels y of -1 and +1, with no penalty on b, it minimises::

        max(|w|_2^2, |w|_1^2 / r) / 2 + C sum(max(0, 1 - y (w'x + b)))

    Parameters
    ----------
    r : float
        The relaxed cap, which is not the number of features kept. Up to 1 only the product
        ``C * r`` matters, and the solutions are those of `LPSVMClassifier` at other values of `C`.
        From the number of features on, this is the ordinary linear SVM.

    Notes
    -----
    The solver is that of `LPSVMClassifier`, inside a root search over the mixture of the two norms.
    An `r` between 1 and the number of features can take about ten solves instead of one. The
    default, which is the sparsest form, is this library's choice.

    References
    ----------
    Chan, Vasconcelos and Lanckriet, "Direct Convex Relaxations of Sparse SVM", ICML 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import SparseSVMClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 6)) * [1, 1, 1, 1000, 1, 1]
    >>> SparseSVMClassifier(max_features=2).fit(X, X[:, 0] > X[:, 3] / 1000).selected_
    array([0, 3])
    """

    r: Positive = 1.0

    def _solve_binary(self, X: Floats, signs: Floats, C: float) -> Hyperplane:
        return solve_qcqp_svm(X, signs, C, self.r, self.max_iter)
