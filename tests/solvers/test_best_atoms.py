import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl.solvers.best_atoms import batches, codebook, weighted_sums
from r2mkl.solvers.omp import unit_rows


@pytest.mark.parametrize(("n_rows", "width", "n_atoms"), [(1100, 9, 150), (5, 40, 33), (70, 2, 1)])
def test_rows_find_their_best_atom_however_the_atoms_move(n_rows, width, n_atoms):
    rng = np.random.RandomState(0)
    X = (rng.standard_normal((n_rows, width)) * rng.lognormal(0, 2, (n_rows, 1))).astype("f")
    block, atoms = batches(n_atoms, X), unit_rows(rng.standard_normal((n_atoms, width)), rng)
    for step in [0, 1, 0.1, 0, *[0.01] * 20, 0.3]:
        moves = step * rng.standard_normal(atoms.shape) * (rng.random((n_atoms, 1)) < 0.3)
        before, atoms = atoms, unit_rows(atoms + moves, rng)
        sums = weighted_sums(block, codebook(atoms, before))

        products = X.astype(float) @ atoms.T
        best = np.abs(products).argmax(axis=1)
        expected = np.zeros(atoms.shape)
        np.add.at(expected, best, products[np.arange(n_rows), best, None] * X)
        assert_array_equal(np.concatenate([batch.best for batch in block]), best)
        assert_allclose(sums, expected, atol=1e-5 * np.abs(expected).max())


def test_atoms_that_stand_still_are_not_multiplied_again():
    rng = np.random.RandomState(0)
    X, atoms = rng.standard_normal((50, 8)), unit_rows(rng.standard_normal((70, 8)), rng)
    block, book = batches(len(atoms), X), codebook(atoms, atoms)
    first = weighted_sums(block, book)
    book.panels[:] = 1e6
    assert_allclose(weighted_sums(block, book), first, atol=1e-5)
