import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from r2mkl import LinearSVMClassifier

rng = np.random.default_rng(0)
NORMAL, PRESENT = rng.normal(size=(200, 400)), rng.random((200, 400)) < 0.05
LABELS = np.arange(200) % 2
USUAL = {
    "standardised": NORMAL,
    "indicators": PRESENT,
    "counts": PRESENT * rng.poisson(1.5, PRESENT.shape),
    "rows of unit length": normalize(NORMAL),
    "tf-idf": normalize(PRESENT * np.abs(NORMAL)),
    "beside a huge sign": np.column_stack([NORMAL, 1e6 * np.sign(NORMAL[:, 0])]),
}


def test_a_selection_of_tf_idf_columns_keeps_the_C_of_scikit_learn():
    assert LinearSVMClassifier().fit(csr_array(USUAL["tf-idf"][:, :100]), LABELS).C_ == 1


@pytest.mark.parametrize("container", [np.asarray, csr_array])
@pytest.mark.parametrize("kind", USUAL)
def test_the_default_C_is_1_on_usual_input_and_follows_any_other_unit(kind, container):
    X = USUAL[kind].astype(float)
    assert LinearSVMClassifier(tol=0.1).fit(container(X), LABELS).C_ == 1
    small, large = (
        LinearSVMClassifier(tol=0.1).fit(container(unit * X), LABELS).C_ * unit**2
        for unit in (1e-4, 1e4)
    )
    assert_allclose(small, large)
    assert 0.2 < small < 1.5
