"""Choose the points at which the descriptors of shape are taken."""

import numpy as np

from r2mkl.core.types import Floats, Ints

_WEAKEST_EDGE = 0.2  # as a share of the image's strongest


def edge_points(strength: Floats, n_points: int) -> Ints:
    """Return the rows and columns, shape (at most n_points, 2), of a sample of the edge pixels.

    `strength`, of shape (height, width), is zero off the edges. The sample is spread evenly over
    them in reading order, so it moves with a shape that is shifted.
    """
    points = np.argwhere(strength > _WEAKEST_EDGE * strength.max())
    if len(points) <= n_points:
        return points
    return points[np.arange(n_points) * len(points) // n_points]
