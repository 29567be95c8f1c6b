"""Sparse problems that look like text."""

import numpy as np
from scipy.sparse import csr_array

NARROW, WIDE = (300, 30), (150, 1200)  # for the primal solver, and for the dual one


def words(shape, n_classes, seed=0, length=20):
    """Return word counts over 5, and classes. Each class has its own share of the common words."""
    (n_rows, width), rng = shape, np.random.default_rng(seed)
    y = np.arange(n_rows) % (n_classes + 1) % n_classes
    columns = (width ** rng.random((n_rows, length))).astype(np.int32) - 1
    topical = columns - columns % n_classes + y[:, None]
    columns = np.where(rng.random(columns.shape) < 0.4, topical, columns) % width
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), length)
    cells = rows, columns.ravel().astype(np.int32)
    return csr_array((np.full(len(rows), 0.2), cells), shape=shape), y
