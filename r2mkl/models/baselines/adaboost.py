"""AdaBoost as a feature selector: every weak classifier reads one feature."""

from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest
from typing import Literal

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.params import Count, Positive
from r2mkl.core.types import Floats, Ints
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.baselines.feature_svm import train_feature_svms
from r2mkl.models.labels import n_binary_problems, one_vs_all
from r2mkl.solvers.boosting import Pool, Vote, boost, tally
from r2mkl.solvers.stumps import StumpLearner


@dataclass(frozen=True)
class _Ensembles:
    """The votes of each binary problem. It is its own `Problem`, since a budget only cuts them."""

    votes: list[list[Vote]]
    n_features: int
    converged: bool

    @property
    def importances(self) -> Floats:
        """Higher for the features that entered in an earlier round."""
        by_round = (vote for votes in zip_longest(*self.votes) for vote in votes if vote)
        entered = list(dict.fromkeys(m for vote in by_round for m in vote.rule.features))
        importances = np.zeros(self.n_features)
        importances[entered] = np.arange(len(entered), 0, -1)
        return importances

    def solve(self) -> "_Ensembles":
        return self

    def restrict(self, previous: "_Ensembles", kept: Ints) -> "_Ensembles":
        """Stop each ensemble just before its first round that reads another feature."""
        allowed = set(kept.tolist())

        def is_allowed(vote: Vote) -> bool:
            return allowed.issuperset(vote.rule.features)

        return replace(self, votes=[list(takewhile(is_allowed, votes)) for votes in previous.votes])


@dataclass(eq=False, repr=False, kw_only=True)
class BoostingClassifier(SelectingClassifier[_Ensembles]):
    """Discrete AdaBoost over one-feature classifiers; one-vs-all for more than two classes.

    Args:
        learner: "svm" trains one RBF SVM per feature, once, and boosting only picks and weighs
            them. "stump" fits a new threshold in every round.
        n_rounds: the most rounds of boosting.
        C, gamma: of the SVMs, as in `KernelSVMClassifier`.
        max_features: boosting stops just before one more feature would enter.

    Attributes:
        votes_: for each binary problem, the rule and the weight of each round.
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

    def _problem(self, X: Floats, labels: Ints) -> _Ensembles:
        votes, converged = zip(
            *(self._boost(X, signs) for signs in one_vs_all(labels, len(self.classes_))),
            strict=True,
        )
        return _Ensembles(list(votes), X.shape[1], all(converged))

    def _boost(self, X: Floats, signs: Floats) -> tuple[list[Vote], bool]:
        """Return one binary problem's votes, and whether its weak classifiers converged."""
        if self.learner == "stump":
            return boost(StumpLearner(X), signs, self.n_rounds), True
        svms, predictions = train_feature_svms(X, signs, self.C, self.gamma)
        votes = boost(Pool(svms, predictions), signs, self.n_rounds)
        return votes, all(svm.converged for svm in svms)

    def _adopt(self, solution: _Ensembles) -> None:
        self.votes_ = solution.votes

    def _score_rows(self, X: Floats) -> Floats:
        return np.column_stack([tally(votes, X) for votes in self.votes_])
