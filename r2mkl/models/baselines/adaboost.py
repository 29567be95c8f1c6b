"""AdaBoost as a feature selector: every weak classifier reads one feature."""

from typing import Literal

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive
from r2mkl.core.types import Floats
from r2mkl.models.baselines.boosted import BoostedClassifier
from r2mkl.models.baselines.feature_svm import train_feature_svms
from r2mkl.models.labels import n_binary_problems
from r2mkl.solvers.baselines.boosting import Pool, Vote, boost
from r2mkl.solvers.baselines.stumps import StumpLearner


@estimator_class(kw_only=True)
class BoostingClassifier(BoostedClassifier):
    """Discrete AdaBoost over one-feature classifiers; one-vs-all for more than two classes.

    Parameters
    ----------
    learner
        "svm" trains one RBF SVM per feature, once, and boosting only picks and weighs them. "stump"
        fits a new threshold in every round.
    n_rounds
        The most rounds of boosting.
    C, gamma
        Of the SVMs, as in `KernelSVMClassifier`.
    max_features
        Boosting stops just before one more feature would enter.

    Attributes
    ----------
    votes_
        For each binary problem, the rule and the weight of each round.
    """

    learner: Literal["svm", "stump"] = "svm"
    n_rounds: Count = 100
    C: Positive = 1.0
    gamma: Positive = 1.0
    max_features: Count | None = None

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, n_features = shape
        entries, n_problems = n_rows * n_features, n_binary_problems(n_classes)
        if self.learner == "stump":
            return Cost(100 * n_problems * self.n_rounds * entries, 30 * entries)
        return Cost(1000 * n_problems * n_rows * entries, 8 * n_rows**2 + 32 * entries)

    def _boost(self, X: Floats, signs: Floats) -> tuple[list[Vote], bool]:
        if self.learner == "stump":
            return boost(StumpLearner(X), signs, self.n_rounds), True
        svms, predictions = train_feature_svms(X, signs, self.C, self.gamma)
        votes = boost(Pool(svms, predictions), signs, self.n_rounds)
        return votes, all(svm.converged for svm in svms)
