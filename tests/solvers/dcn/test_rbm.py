import numpy as np
import pytest

from r2mkl.solvers.dcn.rbm import train_rbm


def rows_with_binary_causes(n_rows):
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (n_rows, 4)) @ rng.normal(size=(4, 30)) / 2
    return X + 0.2 * rng.normal(size=X.shape)


def unexplained_share(X, n_epochs, n_hidden=16):
    """Train on half of the rows, and reconstruct the others."""
    train, test = np.split(X.astype(np.float32), 2)
    mean = train.mean(axis=0)
    rbm = train_rbm(train, mean, n_hidden, n_epochs, np.random.RandomState(0))
    centred = test - mean
    return np.square(centred - rbm.reconstruct(rbm.activate(centred))).sum() / (centred**2).sum()


@pytest.mark.parametrize("offset", [0, 50])
def test_it_learns_the_binary_causes_of_rows(offset):
    X = offset + rows_with_binary_causes(2000)
    assert unexplained_share(X, n_epochs=1) > 0.9
    assert unexplained_share(X, n_epochs=40) < 0.15


def test_many_hidden_units_do_not_make_it_diverge():
    assert unexplained_share(rows_with_binary_causes(64), n_epochs=60, n_hidden=4000) < 1
