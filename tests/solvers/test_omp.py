import numpy as np
from numpy.testing import assert_allclose

from r2mkl.rows.blocks import LocalBlocks
from r2mkl.solvers.omp import learn_atoms


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_rounds_match_the_plain_recipe():
    rng = np.random.RandomState(0)
    X, start = rng.standard_normal((700, 9)).astype(np.float32), rng.standard_normal((21, 9))
    expected = unit(start)
    for _ in range(3):
        sums = np.zeros_like(expected)
        for x in X:
            best = np.abs(expected @ x).argmax()
            sums[best] += (expected[best] @ x) * x
        expected = unit(sums)
    atoms = learn_atoms(LocalBlocks(np.split(X, [300])), start, 3, rng).atoms
    assert_allclose(atoms, expected, atol=1e-5)


def test_atoms_that_no_row_picks_are_drawn_again():
    rng = np.random.RandomState(0)
    X = np.outer(rng.standard_normal(50), [3, 4, 0]).astype(np.float32)
    atoms = learn_atoms(LocalBlocks([X]), rng.standard_normal((4, 3)), 5, rng).atoms
    assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-6)
    assert_allclose(np.abs(atoms @ [0.6, 0.8, 0]).max(), 1, rtol=1e-6)


def test_it_stops_where_further_rounds_explain_next_to_nothing():
    rng = np.random.RandomState(0)
    X, start = rng.standard_normal((600, 5)).astype(np.float32), rng.standard_normal((6, 5))
    stopped = learn_atoms(LocalBlocks([X]), start, 1000, rng, min_gain=1e-6)
    assert 10 < len(stopped.explained) < 300
    atoms = stopped.atoms
    for _ in range(200):
        atoms = learn_atoms(LocalBlocks([X]), atoms, 1, rng).atoms
    at_stop, later = (np.square(X @ each.T).max(axis=1).sum() for each in (stopped.atoms, atoms))
    assert_allclose([stopped.explained[-1], later], at_stop, rtol=1e-4)
