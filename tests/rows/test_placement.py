import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.folders import cache_folder
from r2mkl.rows import lazy
from r2mkl.rows.lazy import computed
from r2mkl.rows.placement import ScratchFile, in_memory, on_demand

X = np.arange(300, dtype=np.float32).reshape(100, 3)


@pytest.mark.parametrize("place", [in_memory, on_demand, ScratchFile])
def test_rows_are_selected_as_an_arrays_are(monkeypatch, place):
    monkeypatch.setattr(lazy, "tile_rows", lambda width: 16)
    place = place() if place is ScratchFile else place
    rng, kept = np.random.default_rng(0), place(computed(np.negative, X, width=3))
    for _ in range(200):
        rows, expected = kept, -X
        for _ in range(2):
            n = len(expected)
            part = slice(*rng.integers(-n - 2, n + 2, 2), rng.choice([1, 3, -1, -2]))
            index = [part, rng.permutation(n)[: n // 2], rng.random(n) < 0.7][rng.integers(3)]
            rows, expected = rows[index], expected[index]
        assert rows.shape == expected.shape
        assert_array_equal(np.asarray(rows), expected)


def test_scratch_space_is_reused_only_once_every_selection_is_dropped():
    scratch = ScratchFile()
    some = scratch(X)[10:20]
    other = scratch(X + 1)
    assert_array_equal(np.asarray(some), X[10:20])
    del some
    again = scratch(X + 2)
    assert_array_equal(np.asarray(other), X + 1)
    assert_array_equal(np.asarray(again), X + 2)
    assert os.fstat(scratch._file.fileno()).st_size == 2 * X.nbytes
    assert not list(cache_folder().iterdir()) or os.name == "nt"
