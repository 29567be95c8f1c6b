import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from r2mkl.experiment.metrics import METRICS, Answers


@pytest.mark.parametrize("n_classes", [2, 4])
def test_measures_of_classes_are_scikit_learns(n_classes):
    rng = np.random.RandomState(n_classes)
    truth = np.minimum(rng.randint(n_classes + 2, size=80), n_classes - 1)
    shares = softmax(np.rint(rng.normal(size=(80, n_classes)) + np.eye(n_classes)[truth]), axis=1)
    predicted, scores = shares.argmax(axis=1), shares if n_classes > 2 else shares[:, 1:]
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "f1": metrics.f1_score(truth, predicted, average="macro"),
        "auc": metrics.roc_auc_score(truth, scores.squeeze(), multi_class="ovr"),
    }
    found = {name: METRICS[name].measure(Answers(truth, predicted, scores)) for name in expected}
    assert found == pytest.approx(expected)


def test_measures_of_numbers_are_scikit_learns():
    truth, noise = np.random.RandomState(0).normal(size=(2, 50))
    answers = Answers(truth, truth + noise)
    assert METRICS["r2"].measure(answers) == pytest.approx(metrics.r2_score(truth, truth + noise))
    assert METRICS["mae"].measure(answers) == pytest.approx(np.abs(noise).mean())
