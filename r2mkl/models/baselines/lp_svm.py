"""The 1-norm SVM, a linear program (Fung and Mangasarian 2004)."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.sparse_svm import solve_lp_svm


@estimator_class()
class LPSVMClassifier(SparseLinearClassifier):
    """Minimises |w|_1 + C sum(max(0, 1 - y (w'x + b)))."""

    def _solve_binary(self, X: Floats, signs: Floats) -> Hyperplane:
        return solve_lp_svm(X, signs, self.C, self.max_iter)
