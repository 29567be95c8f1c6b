from itertools import islice
from types import SimpleNamespace

import numpy as np
from scipy.optimize import rosen, rosen_der

from r2mkl.solvers.lbfgs import descend


def test_it_descends_the_rosenbrock_valley_and_stops():
    def evaluate(x):
        return SimpleNamespace(x=x, value=1 + rosen(x), gradient=rosen_der(x), precondition=np.copy)

    points = list(islice(descend(evaluate, np.full(4, -1.0)), 200))
    assert len(points) < 100
    assert np.all(np.diff([point.value for point in points]) < 0)
    np.testing.assert_allclose(points[-1].x, 1, atol=1e-2)


def test_an_exact_preconditioner_solves_a_quadratic_in_one_step():
    curvatures = np.logspace(-3, 3, 7)

    def evaluate(x):
        return SimpleNamespace(
            value=1 + x @ (curvatures * x) / 2,
            gradient=curvatures * x,
            precondition=lambda vector: vector / curvatures,
        )

    _, end = descend(evaluate, np.ones(7))
    assert end.value == 1
