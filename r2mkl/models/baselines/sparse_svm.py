"""The sparse SVM's QCQP relaxation (Chan, Vasconcelos and Lanckriet 2007)."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.sparse_svm import solve_qcqp_svm


@estimator_class(kw_only=True)
class SparseSVMClassifier(SparseLinearClassifier):
    """Minimises max(|w|_2^2, |w|_1^2 / r) / 2 + C sum(max(0, 1 - y (w'x + b))).

    Parameters
    ----------
    r
        The relaxed cap on the number of features, which is not the number kept. Up to 1 only the
        product C * r matters; from the number of features on, this is the ordinary SVM.
    """

    r: Positive = 1.0

    def _solve_binary(self, X: Floats, signs: Floats) -> Hyperplane:
        return solve_qcqp_svm(X, signs, self.C, self.r, self.max_iter)
