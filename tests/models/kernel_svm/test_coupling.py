import numpy as np
from numpy.testing import assert_allclose
from scipy.special import softmax

from r2mkl import KernelSVMClassifier
from r2mkl.models.kernel_svm.coupling import PairwiseCalibrator


def test_pairs_on_unlike_scales_give_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = 1.5 * rng.normal(size=(6000, 4)) + [1.5, 0, 0, -1]
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    first, second = np.triu_indices(4, 1)
    outputs = (logits[:, second] - logits[:, first]) * [1, 0.01, 5, 0.2, 1, 30] - 1
    found = PairwiseCalibrator().fit(outputs, labels).predict_proba(outputs)
    assert np.abs(found - softmax(logits, axis=1)).mean() < 0.01


def test_two_classes_of_one_row_each_leave_the_others_their_probabilities():
    labels = np.repeat([0, 1, 2, 3], [30, 30, 1, 1])
    rows = 10 * np.eye(4)[labels] + np.random.default_rng(0).normal(size=(62, 4))
    probabilities = KernelSVMClassifier(probability=True).fit(rows, labels).predict_proba(rows)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[np.arange(60), labels[:60]].mean() > 0.9
