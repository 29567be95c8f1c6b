import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from r2mkl import Calibrator, InputError


class ScoresAsGiven(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0).astype(int)]


def draw(probabilities, rng):
    return rng.multinomial(1, probabilities).argmax(axis=1)


def as_scores(columns):
    return columns[:, 1] - columns[:, 0] if columns.shape[1] == 2 else columns


@pytest.mark.parametrize(("n_rows", "gap"), [(30, 1.5), (30, 20), (500, 1)])
def test_two_classes_get_scikit_learns_sigmoid(n_rows, gap):
    y = np.arange(n_rows) % 3 == 0
    X = (np.random.default_rng(0).normal(size=n_rows) + gap * y)[:, None]
    peer = CalibratedClassifierCV(FrozenEstimator(ScoresAsGiven().fit(X, y)), method="sigmoid")
    ours = Calibrator().fit(X[:, 0], y).predict_proba(X[:, 0])
    np.testing.assert_allclose(ours, peer.fit(X, y).predict_proba(X), atol=1e-4)


def test_a_known_sigmoid_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    truth = expit(2 * scores - 1)
    model = Calibrator().fit(scores, rng.random(len(scores)) < truth)
    np.testing.assert_allclose(model.predict_proba(scores)[:, 1], truth, atol=0.02)


def test_a_known_softmax_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 4))
    truth = softmax(1.7 * scores + [1, 0, -1, 0.5], axis=1)
    model = Calibrator().fit(scores, draw(truth, rng))
    assert model.slope_ == pytest.approx(1.7, abs=0.05)
    np.testing.assert_allclose(model.predict_proba(scores), truth, atol=0.03)


def test_the_penalty_brings_thirty_rows_nearer_to_the_truth():
    rng, errors = np.random.default_rng(0), {0.0: [], 1.0: []}
    for _ in range(20):
        y = np.arange(30) % 5
        scores = rng.normal(size=(30, 5)) + 2 * np.eye(5)[y]
        truth = softmax(2 * scores, axis=1)  # by Bayes' rule
        for penalty, found in errors.items():
            probabilities = Calibrator(penalty).fit(scores, y).predict_proba(scores)
            found.append(np.abs(probabilities - truth).mean())
    assert np.mean(errors[1.0]) < min(np.mean(errors[0.0]), 0.07)


@pytest.mark.parametrize("counts", [(15, 15), (28, 2), (10, 10, 10), (26, 2, 2)])
def test_separable_scores_are_right_without_being_certain(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    scores = as_scores(np.eye(len(counts))[y])
    model = Calibrator().fit(scores, y)
    np.testing.assert_array_equal(model.predict(scores), y)
    assert model.predict_proba(scores).max() < 0.98


@pytest.mark.parametrize("counts", [(20, 10), (15, 10, 5)])
@pytest.mark.parametrize("kind", ["zero", "constant", "rounding", "reversed"])
def test_useless_scores_give_the_shares_of_the_classes(counts, kind):
    y = np.repeat(np.arange(len(counts)), counts)
    hits = np.eye(len(counts))[y]
    constant = np.arange(len(counts)) + 0 * hits
    by_kind = {"zero": 0 * hits, "constant": constant, "reversed": -hits}
    scores = as_scores(by_kind.get(kind, constant + 1e-12 * hits))
    probabilities = Calibrator().fit(scores, y).predict_proba(scores)
    np.testing.assert_allclose(probabilities - np.divide(counts, 30), 0, atol=0.03)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_noise_gives_no_confidence(n_classes):
    rng, y = np.random.default_rng(0), np.arange(30) % n_classes
    errors = []
    for _ in range(20):
        scores, new = (as_scores(rng.normal(size=(30, n_classes))) for _ in range(2))
        errors.append(Calibrator().fit(scores, y).predict_proba(new) - 1 / n_classes)
    assert np.abs(errors).mean() < 0.05


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e4)])
def test_the_unit_and_origin_of_the_scores_do_not_matter(n_classes, unit, origin):
    y = np.arange(60) % n_classes
    scores = as_scores(np.random.default_rng(0).normal(size=(60, n_classes)) + np.eye(n_classes)[y])
    moved = unit * scores + origin
    expected = Calibrator().fit(scores, y).predict_proba(scores)
    np.testing.assert_allclose(Calibrator().fit(moved, y).predict_proba(moved), expected, atol=1e-6)


def test_it_predicts_the_most_probable_class_and_not_the_sign():
    scores, y = np.linspace(1, 3, 30), np.repeat(["no", "yes"], 15)
    model = Calibrator().fit(scores, y)
    np.testing.assert_array_equal(model.predict(scores), y)
    np.testing.assert_array_equal(model.predict_proba([-1e300, 1e300]), np.eye(2))


def test_scores_that_do_not_suit_the_labels_are_refused():
    with pytest.raises(InputError, match=r"3 classes need scores of shape \(n, 3\); got \(6,\)"):
        Calibrator().fit(np.arange(6), np.arange(6) % 3)
    with pytest.raises(ValueError, match="NaN"):
        Calibrator().fit([0, np.nan], [0, 1])
