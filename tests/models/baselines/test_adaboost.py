import numpy as np
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from r2mkl.models.baselines.adaboost import BoostingClassifier

X, y = load_wine(return_X_y=True)
X, y = scale(X), y == 1


def test_the_first_round_takes_the_best_one_feature_svm():
    svm = SVC(C=3, gamma=0.5)
    best = np.argmax([svm.fit(x[:, None], y).score(x[:, None], y) for x in X.T])
    model = BoostingClassifier(n_rounds=1, C=3, gamma=0.5).fit(X, y)
    new = np.random.default_rng(0).normal(size=(1500, 13))
    assert list(model.selected_) == [best]
    assert np.mean(model.predict(new) == svm.fit(X[:, [best]], y).predict(new[:, [best]])) > 0.998


def test_a_budget_stops_just_before_one_more_feature():
    (full,) = BoostingClassifier(learner="stump").fit(X, y).votes_
    model = BoostingClassifier(learner="stump", max_features=5).fit(X, y)
    (votes,) = model.votes_
    assert model.n_selected_ == 5
    assert votes == full[: len(votes)]
    assert full[len(votes)].rule.features[0] not in model.selected_
