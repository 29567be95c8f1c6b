import numpy as np
import pytest

from r2mkl.core.layout import Layout
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.leaks import column_warnings

RNG = np.random.default_rng(0)
CLASSES = RNG.permutation(np.arange(60) % 3)
NOISE = RNG.normal(size=(60, 500))


def warnings_of(column, y=CLASSES, levels=None):
    layout = Layout(["suspect", *map(str, range(500))], categories={0: levels} if levels else {})
    X = np.column_stack([column, NOISE])
    return column_warnings(Dataset(X, y, layout=layout, is_numeric=y.dtype.kind == "f"))


@pytest.mark.parametrize(
    ("column", "options", "kind"),
    [
        (np.full(60, 2.0), {}, "constant"),
        (np.full(60, np.nan), {}, "without any value"),
        (np.where(np.arange(60) < 3, -999, RNG.normal(size=60)), {}, "--missing=-999"),
        (np.array([5, 1, 3])[CLASSES] + RNG.random(60), {}, "leak"),
        (CLASSES + 3 * RNG.integers(2, size=60), {"levels": list("abcdef")}, "leak"),
        (1 - 2 * NOISE[:, 0] ** 3, {"y": NOISE[:, 0] ** 3}, "leak"),
    ],
)
def test_a_suspect_column_is_named_and_noise_is_not(column, options, kind):
    (warning,) = warnings_of(column, **options)
    assert kind in warning
    assert "'suspect" in warning


def test_a_useful_column_is_no_leak():
    assert warnings_of(CLASSES + RNG.normal(scale=0.4, size=60)) == []


def test_few_rows_are_separated_by_chance():
    assert (
        column_warnings(
            Dataset(NOISE[:8], np.arange(8) % 2, layout=Layout([*map(str, range(500))]))
        )
        == []
    )
