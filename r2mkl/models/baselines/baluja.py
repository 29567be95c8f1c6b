"""Boosted comparisons of two pixels (Baluja and Rowley 2007)."""

from math import comb, inf
from typing import Literal

import numpy as np
from sklearn.utils import Tags, check_random_state

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive, Seed
from r2mkl.core.types import Floats
from r2mkl.models.baselines.boosted import BoostedClassifier
from r2mkl.models.labels import n_binary_problems
from r2mkl.solvers.baselines.boosting import Constant, Pool, Vote, boost
from r2mkl.solvers.baselines.comparisons import ComparisonLearner


@estimator_class(kw_only=True)
class PixelComparisonClassifier(BoostedClassifier):
    """Discrete AdaBoost over comparisons of two pixels, as a feature selector.

    A rule asks whether one pixel is brighter than the other, or whether they are within 5, 10, 25
    or 50 of 255 grey levels of each other, and may be negated. So the columns should be pixels on
    one common scale, not standardised one by one. With more than two classes there is one ensemble
    for each class against the rest.

    Parameters
    ----------
    n_rounds : int
        The most rounds of boosting.
    n_pairs : int or None
        The most pairs that a round tries. If there are more, it draws this many at random. None
        tries them all. A low number costs most accuracy at small budgets.
    grey_range : float or "scale"
        The difference between white and black, such as 255 or 1. "scale" is the median of the
        pixels' ranges in the training rows.
    max_features : int or None
        Boosting stops just before a rule that would bring the distinct pixels over this number. A
        rule can add two, so one may stay unused, and a budget of 1 learns nothing.
    random_state : int, RandomState or None
        The seed for the draw of pairs.

    Notes
    -----
    The time is proportional to pairs, rounds and rows. Pixels that are constant in the training
    rows are not compared.

    References
    ----------
    Baluja and Rowley, "Boosting Sex Identification Performance", IJCV 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import PixelComparisonClassifier
    >>> pixels = np.random.default_rng(0).integers(256, size=(60, 9))
    >>> PixelComparisonClassifier().fit(pixels, pixels[:, 2] > pixels[:, 6]).selected_
    array([2, 6])
    """

    n_rounds: Count = 1000
    n_pairs: Count | None = 50_000
    grey_range: Positive | Literal["scale"] = "scale"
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
        ranges = np.ptp(X, axis=0)
        varying = np.flatnonzero(ranges)
        if len(varying) < 2:
            return boost(Pool([Constant(1.0)], np.ones((1, len(X)))), signs, n_rounds=1), True
        grey_range = np.median(ranges[varying]) if self.grey_range == "scale" else self.grey_range
        learner = ComparisonLearner(
            X,
            columns=varying,
            grey_range=grey_range,
            n_pairs=self.n_pairs,
            rng=check_random_state(self.random_state),
        )
        return boost(learner, signs, self.n_rounds), True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on anything but pixels
        return tags
