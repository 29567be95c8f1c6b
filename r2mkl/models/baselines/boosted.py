"""The base of the boosted baselines: one-vs-all, with a budget that ends the boosting."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.labels import one_vs_all
from r2mkl.solvers.baselines.boosting import Vote, tally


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


class BoostedClassifier(SelectingClassifier[_Ensembles]):
    """A weighted vote of rules that each read a few features.

    Attributes
    ----------
    votes_ : list of list of Vote
        For each binary problem, the `rule` and the `weight` of each round.
    """

    @abstractmethod
    def _boost(self, X: Floats, signs: Floats) -> tuple[list[Vote], bool]:
        """Return one binary problem's votes, and whether its weak classifiers converged."""

    def _problem(self, X: Floats, labels: Ints) -> _Ensembles:
        votes, converged = zip(
            *(self._boost(X, signs) for signs in one_vs_all(labels, len(self.classes_))),
            strict=True,
        )
        return _Ensembles(list(votes), X.shape[1], all(converged))

    def _set_fitted(self, solution: _Ensembles) -> None:
        self.votes_ = solution.votes

    def _score_rows(self, X: Floats) -> Floats:
        return np.column_stack([tally(votes, X) for votes in self.votes_])
