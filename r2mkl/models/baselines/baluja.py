"""Boosted comparisons of two pixels (Baluja and Rowley 2007)."""

from math import comb, inf

from sklearn.utils import Tags, check_random_state

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Seed
from r2mkl.core.types import Floats
from r2mkl.models.baselines.boosted import BoostedClassifier
from r2mkl.models.labels import n_binary_problems
from r2mkl.solvers.baselines.boosting import Vote, boost
from r2mkl.solvers.baselines.comparisons import ComparisonLearner


@estimator_class(kw_only=True)
class PixelComparisonClassifier(BoostedClassifier):
    """Discrete AdaBoost over pairs of pixels; one-vs-all for more than two classes.

    A rule asks whether one pixel is brighter than the other, or whether they are within 5, 10, 25
    or 50 of each other. So the columns must be raw grey levels from 0 to 255.

    Parameters
    ----------
    n_rounds
        The most rounds of boosting.
    n_pairs
        The most pairs that a round tries. If there are more, it draws this many at random.
    max_features
        Boosting stops just before a rule that would bring the distinct pixels over this number. A
        rule can add two, so one of the budget may stay unused.
    random_state
        Seeds the draw of pairs.

    Attributes
    ----------
    votes_
        For each binary problem, the rule and the weight of each round.
    """

    n_rounds: Count = 1000
    n_pairs: Count | None = 50_000
    max_features: Count | None = None
    random_state: Seed = None

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, n_pixels = shape
        n_pairs = min(self.n_pairs or inf, comb(n_pixels, 2))
        n_rounds = n_binary_problems(n_classes) * self.n_rounds
        return Cost(75 * n_rounds * n_pairs * n_rows, 12 * n_rows * n_pixels + 200 * n_pairs)

    def _boost(self, X: Floats, signs: Floats) -> tuple[list[Vote], bool]:
        if X.shape[1] < 2:
            raise InputError("a comparison needs two pixels; got n_features=1")
        learner = ComparisonLearner(X, self.n_pairs, check_random_state(self.random_state))
        return boost(learner, signs, self.n_rounds), True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on anything but pixels
        return tags
