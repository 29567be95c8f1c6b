import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from r2mkl.models.baselines.l1_logistic import L1LogisticClassifier
from r2mkl.models.baselines.lp_svm import LPSVMClassifier
from r2mkl.models.baselines.sparse_svm import SparseSVMClassifier

X, y = load_wine(return_X_y=True)
X = scale(X)
LIBSVM = SVC(kernel="linear", C=1, tol=1e-8)


def test_three_classes_are_one_vs_all():
    scores = SparseSVMClassifier(C=1, r=13).fit(X, y).decision_function(X)
    peer = OneVsRestClassifier(LIBSVM).fit(X, y)
    np.testing.assert_allclose(scores, peer.decision_function(X), atol=1e-3)


@pytest.mark.parametrize(("drop_fraction", "step"), [(None, 13), (0.01, 1)])
def test_a_budget_ranks_by_weight_and_trains_again(drop_fraction, step):
    model = SparseSVMClassifier(C=1, r=13, max_features=4, drop_fraction=drop_fraction)
    peer = RFE(LIBSVM, n_features_to_select=4, step=step).fit(X, y == 1)
    scores = model.fit(X, y == 1).decision_function(X)
    np.testing.assert_allclose(scores, peer.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("kind", [L1LogisticClassifier, LPSVMClassifier, SparseSVMClassifier])
def test_running_out_of_steps_is_reported(kind):
    with pytest.warns(ConvergenceWarning, match=kind.__name__):
        model = kind(max_iter=2).fit(X, y)
    assert (model.converged_, model.n_iter_) == (False, 2)
