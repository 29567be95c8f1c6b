"""Discrete AdaBoost for two classes, labelled -1 and +1."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from r2mkl.core.types import Floats

_MIN_ERROR = 1e-10
_MIN_EDGE = 1e-6  # a fixed pool of rules only ever approaches chance
_ROUNDING = 1e-12


class Rule(Protocol):
    """A weak classifier, which must be hashable."""

    @property
    def features(self) -> tuple[int, ...]:
        """The columns that it reads."""

    def predict(self, X: Floats) -> Floats:
        """Return -1 or +1 for each row of `X` (n, M)."""


class Learner(Protocol):
    def best(self, signed_weights: Floats) -> tuple[Rule, Floats]:
        """Return the rule whose training predictions h (n,) maximise h @ signed_weights, and h."""


@dataclass(frozen=True)
class Vote:
    rule: Rule
    weight: float


@dataclass(frozen=True)
class Constant:
    """Shifts the balance between the classes without spending a feature on it."""

    sign: float
    features: tuple[int, ...] = ()

    def predict(self, X: Floats) -> Floats:
        return np.full(len(X), self.sign)


@dataclass(frozen=True)
class Pool:
    """A learner that picks among trained rules, given their training `predictions` (rules, n)."""

    rules: Sequence[Rule]
    predictions: Floats

    def best(self, signed_weights: Floats) -> tuple[Rule, Floats]:
        edges = self.predictions @ signed_weights
        first_best = int(np.argmax(edges >= edges.max() - _ROUNDING))
        return self.rules[first_best], self.predictions[first_best]


def boost(learner: Learner, y: Floats, n_rounds: int) -> list[Vote]:
    """Return one vote per round; fewer if a rule is perfect, or if none beats chance."""
    weights = np.full(len(y), 1 / len(y))
    votes = []
    for _ in range(n_rounds):
        rule, predictions = _best_or_constant(learner, y * weights)
        wrong = predictions != y
        error = max(weights @ wrong, _MIN_ERROR)
        if error > 0.5 - _MIN_EDGE:
            break
        odds = (1 - error) / error
        votes.append(Vote(rule, np.log(odds) / 2))
        if not wrong.any():
            break
        weights[wrong] *= odds
        weights /= weights.sum()
    return votes


def _best_or_constant(learner: Learner, signed_weights: Floats) -> tuple[Rule, Floats]:
    rule, predictions = learner.best(signed_weights)
    imbalance = signed_weights.sum()
    if predictions @ signed_weights > abs(imbalance) + _ROUNDING:
        return rule, predictions
    sign = 1.0 if imbalance > 0 else -1.0
    return Constant(sign), np.full(len(predictions), sign)


def tally(votes: Sequence[Vote], X: Floats) -> Floats:
    """Return the weighted sum of the votes, of shape (n,). A rule is evaluated only once."""
    by_rule: defaultdict[Rule, float] = defaultdict(float)
    for vote in votes:
        by_rule[vote.rule] += vote.weight
    return sum((weight * rule.predict(X) for rule, weight in by_rule.items()), np.zeros(len(X)))
