"""L1-regularised logistic regression."""

from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.models.baselines.linear import SparseLinearClassifier
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.l1_logistic import solve_l1_logistic


@estimator_class()
class L1LogisticClassifier(SparseLinearClassifier):
    """Minimises |w|_1 + C sum(log(1 + exp(-y (w'x + b)))); the intercept is not penalised."""

    def _solve_binary(self, X: Floats, signs: Floats) -> Hyperplane:
        return solve_l1_logistic(X, signs, self.C, self.max_iter)
