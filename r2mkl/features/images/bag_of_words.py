"""Histograms of visual words, with a vocabulary learnt class by class."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from math import ceil, prod
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Seed
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.features.images.base import ImageStep, brightness, for_each, scaled
from r2mkl.features.images.descriptors.geometric_blur import geometric_blur
from r2mkl.features.images.descriptors.mr8 import mr8
from r2mkl.features.images.descriptors.patches import patches
from r2mkl.features.images.descriptors.shape_context import shape_context
from r2mkl.features.images.descriptors.sift import sift
from r2mkl.features.images.descriptors.spin import spin
from r2mkl.rows.lazy import tiles

_KEPT_BYTES = 2**29  # of training descriptors; the others are extracted a second time
_TILE_POINTS = 512
_CLASS_TARGETS = ("binary", "multiclass")
_KMEANS_FLOPS_PER_VALUE = 3000  # as matrix-product work


class _Descriptor(NamedTuple):
    describe: Callable[[Floats], Floats]
    n_values: int
    flops_per_pixel: float  # as matrix-product work


_DESCRIPTORS = {
    "geometric_blur": _Descriptor(geometric_blur, n_values=204, flops_per_pixel=1e5),
    "mr8": _Descriptor(mr8, n_values=8, flops_per_pixel=2e5),
    "patches": _Descriptor(patches, n_values=25, flops_per_pixel=5e4),
    "shape_context": _Descriptor(shape_context, n_values=60, flops_per_pixel=6e4),
    "sift": _Descriptor(sift, n_values=128, flops_per_pixel=5e5),
    "spin": _Descriptor(spin, n_values=55, flops_per_pixel=1e5),
}


@estimator_class()
class BagOfWords(ImageStep):
    """Histograms of visual words: how many of an image's points are nearest to each word.

    Each image is turned grey and scaled, and many of its points get a local descriptor. k-means
    finds the words among each class's descriptors. The output is float32, ordered by class, then
    word. A row sums to 1, or is all zero if the descriptor finds no point in the image.

    The words are learnt from the labels, so fit this step without the rows that will be scored.

    Parameters
    ----------
    descriptor : {"geometric_blur", "shape_context", "sift", "spin", "mr8", "patches"}
        What is measured at each point, as the notes describe.
    words_per_class : int
        The number of centres that k-means finds among each class's descriptors.
    size : int
        The longer side, in pixels, to which each image is scaled. Raise it for photographs. The
        time grows with its square.
    samples_per_class : int
        About the most descriptors of one class that k-means sees.
    random_state : int, RandomState or None
        The seed of that sample and of k-means.

    Attributes
    ----------
    words_ : ndarray of shape (n_words, n_values)
        The words. A class with too few distinct descriptors has fewer than `words_per_class`.
    columns_ : ndarray of shape (n_words,)
        Each word's column in the output.

    Notes
    -----
    The published work leaves the image size, the number of points and several settings open. The
    last sentence for each descriptor gives our choices.

    - "geometric_blur" has 204 values: four directions of edge at 51 places around an edge point,
      blurred more with distance. It takes up to 300 points, its rings reach half the longer side,
      and its edges come from Gaussian derivatives.
    - "shape_context" has 60 values: where the other edge points lie, in 4 rings and 15 sectors. It
      takes up to 200 points on Canny's edges in place of Sobel's, and absolute angles, so that 6
      differs from 9.
    - "sift" has 128 values: the gradients around a keypoint, at its own scale and orientation. It
      takes scikit-image's difference-of-Gaussians keypoints in place of Harris and Hessian-Laplace
      ones.
    - "spin" has 55 values: intensity in 5 levels against distance from a point in 11 rings. It
      takes a 16 x 16 grid, since a small image has only about 15 keypoints, and standardised discs
      whose radius is a quarter of the longer side.
    - "mr8" has 8 values: 38 edge, bar and round filters at every pixel, each at its best
      orientation. Its borders are mirrored.
    - "patches" has 25 values: the 5 x 5 pixels around every pixel. Its borders are mirrored, and it
      is normalised as MR8 is.

    At most half a gigabyte of descriptors is kept in memory. The rest are computed again.

    References
    ----------
    T. E. de Campos, B. R. Babu and M. Varma, "Character recognition in natural images", VISAPP
    2009.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import BagOfWords
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> words = BagOfWords("patches", words_per_class=3, size=8, random_state=0)
    >>> words.fit_transform(images, ["cat", "cat", "dog", "dog"]).shape
    (4, 6)
    """

    descriptor: Literal["geometric_blur", "shape_context", "sift", "spin", "mr8", "patches"] = (
        "geometric_blur"
    )
    words_per_class: Count = 5
    _: KW_ONLY
    size: Count = 64
    samples_per_class: Count = 2000
    random_state: Seed = None

    def fit(self, X: Any, y: Array) -> Self:
        """Learn the words from the images `X` and their classes `y`, of shape (n_images,)."""
        self._learn_words(self._images(X, reset=True), y, kept_bytes=0)
        return self

    def fit_transform(self, X: Any, y: Array) -> Floats:
        """Do both `fit` and `transform`, describing each image once if memory allows."""
        images = self._images(X, reset=True)
        return self._histograms(images, self._learn_words(images, y, _KEPT_BYTES))

    def transform(self, X: Any) -> Floats:
        """Return histograms of shape (n_images, n_classes * words_per_class)."""
        check_is_fitted(self)
        images = self._images(X)
        if self.words_.shape[1] != _DESCRIPTORS[self.descriptor].n_values:
            raise InputError("descriptor has changed since fit; fit again")
        return self._histograms(images, {})

    def _describe(self, image: Array) -> Floats:
        grey = scaled(brightness(image), *self._scaled_shape(image.shape))
        return _DESCRIPTORS[self.descriptor].describe(grey)

    def _scaled_shape(self, shape: tuple[int, ...]) -> list[int]:
        return [ceil(side * self.size / max(shape[:2])) for side in shape[:2]]

    def _learn_words(self, images: list[Array], y: Array, kept_bytes: int) -> dict[int, Floats]:
        """Return, by row, the descriptors of the images that fit their share of `kept_bytes`."""
        labels = _class_indices(y, len(images))
        quotas = np.ceil(self.samples_per_class / np.bincount(labels)).astype(int)
        seed = check_random_state(self.random_state).randint(2**31)
        kept = {}

        def sample(row: int) -> Floats:
            found = self._describe(images[row])
            if found.nbytes * len(images) < kept_bytes:
                kept[row] = found
            order = np.random.default_rng([seed, row]).permutation(len(found))
            return found[order[: quotas[labels[row]]]]

        vocabularies = []
        # On several threads, k-means would add up its sums in no fixed order.
        with threadpool_limits(1, "openmp"), thread_team() as team:
            for label in progress.track(f"learning {self.descriptor} words", range(len(quotas))):
                samples = team.map(sample, np.flatnonzero(labels == label).tolist())
                vocabularies.append(_centres(np.concatenate(samples), self.words_per_class, seed))
        is_found = np.arange(self.words_per_class) < np.array([[len(v)] for v in vocabularies])
        if not is_found.any():
            raise InputError(
                f"{self.descriptor} finds no point in any training image at size {self.size}; "
                "raise size, or choose patches or mr8, which describe every pixel"
            )
        self.words_, self.columns_ = np.concatenate(vocabularies), np.flatnonzero(is_found)
        self._n_features_out = is_found.size
        return kept

    def _histograms(self, images: list[Array], described: dict[int, Floats]) -> Floats:
        histograms = np.zeros((len(images), self._n_features_out), np.float32)
        half_norms = np.vecdot(self.words_, self.words_) / 2

        def count(row: int) -> None:
            found = described.pop(row) if row in described else self._describe(images[row])
            for tile in tiles(len(found), _TILE_POINTS):
                closeness = found[tile] @ self.words_.T
                closeness -= half_norms
                nearest = self.columns_[closeness.argmax(axis=1)]
                histograms[row] += np.bincount(nearest, minlength=histograms.shape[1])
            histograms[row] /= max(len(found), 1)

        for_each(f"counting {self.descriptor} words", count, range(len(images)))
        return histograms

    def output_shape(self, shape: tuple[int, ...], n_classes: int = 2) -> tuple[int, ...]:
        return shape[0], self.words_per_class * n_classes

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        descriptor = _DESCRIPTORS[self.descriptor]
        n_pixels = shape[0] * prod(self._scaled_shape(self._image_shape(shape)))
        sampled_values = self.samples_per_class * descriptor.n_values
        return Cost(
            flops=n_pixels * descriptor.flops_per_pixel
            + n_classes * sampled_values * _KMEANS_FLOPS_PER_VALUE,
            memory=min(_KEPT_BYTES, 100.0 * n_pixels)
            + 4.0 * (prod(self.output_shape(shape, n_classes)) + 3 * sampled_values),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _class_indices(y: Array | None, n_images: int) -> Ints:
    need = (
        f"bag_of_words learns words class by class, so each of the {n_images:,} training images "
        "needs a class label"
    )
    if y is None:
        raise InputError(f"{need}. It requires y to be passed, but the target y is None")
    y = np.asarray(y)
    if y.shape != (n_images,) or type_of_target(y, raise_unknown=True) not in _CLASS_TARGETS:
        raise InputError(need)
    return np.unique(y, return_inverse=True)[1]


def _centres(samples: Floats, n_centres: int, seed: int) -> Floats:
    """Return shape (at most n_centres, values)."""
    # Rounded, since k-means cannot part samples that differ by less.
    rounded = samples.round(2) + 0.0  # the sum turns -0.0 into 0.0
    distinct = list({row.tobytes(): row for row in rounded}.values())
    if len(distinct) <= n_centres:
        return np.array(distinct, np.float32).reshape(-1, samples.shape[1])
    return KMeans(n_centres, random_state=seed).fit(samples).cluster_centers_
