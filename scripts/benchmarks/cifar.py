"""The solvers' real data: training images of CIFAR-10, and none of its test images."""

import numpy as np
from joblib import Memory
from sklearn.pipeline import make_pipeline

from r2mkl import PatchCoder, Standardizer
from r2mkl.core.code_digest import source_digest
from r2mkl.core.folders import cache_folder
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.published.cifar10 import cifar10

N_ROWS, N_MIRRORED = 45_000, 6000


def training_images() -> tuple[Array, Ints]:
    data = cifar10()
    rows = np.flatnonzero(~data.is_test)[:N_ROWS]
    return data.X[rows], np.unique(data.y[rows], return_inverse=True)[1]


def features() -> tuple[Floats, Ints]:
    """Return the standardised features at 50 codes, of shape (N_ROWS, 400), and the classes."""
    return _encoded()[:2]


def mirrored_features() -> Floats:
    """Return the features of the first `N_MIRRORED` images, flipped from left to right."""
    return _encoded()[2]


def _encoded() -> tuple[Floats, Ints, Floats]:
    """The cache folder keeps them until the images, or the code that encodes them, change."""
    code = [source_digest(step.__module__) for step in (PatchCoder, Standardizer)]
    encode = Memory(cache_folder() / "benchmark", verbose=0).cache(_encode)
    return encode(*training_images(), N_MIRRORED, code)


def _encode(images: Array, y: Ints, n_mirrored: int, code: object) -> tuple[Floats, Ints, Floats]:
    steps = make_pipeline(PatchCoder(random_state=0), Standardizer())
    return steps.fit_transform(images), y, steps.transform(images[:n_mirrored, :, ::-1])
