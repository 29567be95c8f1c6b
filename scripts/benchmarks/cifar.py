"""The benchmarks' real data: training images of CIFAR-10. No benchmark reads a test image."""

import numpy as np

from r2mkl import PatchCoder, Standardizer
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.published.cifar10 import cifar10

N_ROWS = 45_000


def training_images() -> tuple[Array, Ints]:
    data = cifar10()
    rows = np.flatnonzero(~data.is_test)[:N_ROWS]
    return data.X[rows], np.unique(data.y[rows], return_inverse=True)[1]


def features() -> tuple[Floats, Ints]:
    """Return the standardised features at 50 codes, of shape (N_ROWS, 400), and the classes."""
    images, y = training_images()
    return Standardizer().fit_transform(PatchCoder(random_state=0).fit_transform(images)), y
