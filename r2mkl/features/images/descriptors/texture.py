"""The normalisation that the descriptors of texture share (Varma and Zisserman 2005)."""

import numpy as np

from r2mkl.core.types import Floats


def standardized(image: Floats) -> Floats:
    return (image - image.mean()) / (image.std() or 1)


def weber_normalized(responses: Floats) -> Floats:
    """Shrink each row of shape (points, values) from its length L to log(1 + L / 0.03)."""
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", responses, responses)), 1e-12)
    return responses * (np.log1p(lengths / 0.03) / lengths)[:, None]
