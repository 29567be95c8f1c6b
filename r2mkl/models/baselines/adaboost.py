"""AdaBoost as a feature selector: every weak classifier reads one feature."""

from typing import Literal

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive
from r2mkl.core.types import Floats
from r2mkl.models.baselines.boosted import BoostedClassifier
from r2mkl.models.baselines.feature_svm import train_feature_svms
from r2mkl.models.labels import n_binary_problems
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.solvers.baselines.boosting import Pool, Vote, boost
from r2mkl.solvers.baselines.stumps import StumpLearner


@estimator_class(kw_only=True)
class BoostingClassifier(BoostedClassifier):
    """Discrete AdaBoost over one-feature classifiers, as a feature selector.

    Each round takes the rule with the least weighted error e, and gives it the vote
    ``ln((1 - e) / e) / 2``. Boosting ends early when a rule is perfect or none beats chance. A
    round may also vote for a constant, which costs no feature. With more than two classes there is
    one ensemble for each class against the rest.

    Parameters
    ----------
    learner : {"svm", "stump"}
        "svm" trains one RBF SVM for each feature, once and on unweighted rows, and boosting only
        picks and weighs them. "stump" fits a new threshold in every round.
    n_rounds : int
        The most rounds of boosting.
    C : float
        The weight of the SVMs' hinge loss.
    gamma : float or "scale"
        The SVMs' kernel is ``exp(-gamma (x - z)^2)``. "scale" is 1 / the feature's variance.
    max_features : int or None
        The most features to use, over all classes. Boosting stops just before one more would enter.

    Notes
    -----
    The GMKL slides name this baseline without its settings. One SVM for each feature is this
    library's reading of their low scores and few features.

    References
    ----------
    Freund and Schapire, "A Decision-Theoretic Generalization of On-Line Learning and an Application
    to Boosting", JCSS 1997.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import BoostingClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> BoostingClassifier(max_features=1).fit(X, np.abs(X[:, 2]) > 1).selected_
    array([2])
    """

    learner: Literal["svm", "stump"] = "svm"
    n_rounds: Count = 100
    C: Positive = 1.0
    gamma: Positive | Literal["scale"] = "scale"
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
        svms, predictions = train_feature_svms(X, signs, self.C, self._gammas(X))
        votes = boost(Pool(svms, predictions), signs, self.n_rounds)
        return votes, all(svm.converged for svm in svms)

    def _gammas(self, X: Floats) -> Floats:
        if self.gamma == "scale":
            return ColumnRescaling.standardizing(X).scales ** 2
        return np.full(X.shape[1], self.gamma)
