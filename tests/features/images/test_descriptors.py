import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.spatial.distance import cdist

from r2mkl.features.images.descriptors.geometric_blur import geometric_blur
from r2mkl.features.images.descriptors.mr8 import mr8
from r2mkl.features.images.descriptors.patches import patches
from r2mkl.features.images.descriptors.shape_context import shape_context
from r2mkl.features.images.descriptors.sift import sift
from r2mkl.features.images.descriptors.spin import spin

WIDTHS = {geometric_blur: 204, shape_context: 60, sift: 128, spin: 55, mr8: 8, patches: 25}
F = ["1111", "1000", "1110", "1000", "1000"]
O = ["1111", "1001", "1001", "1001", "1111"]  # noqa: E741


def letter(rows=F, stroke=6, corner=(16, 20), side=65):
    ink = np.kron([[int(cell) for cell in row] for row in rows], np.ones((stroke, stroke)))
    image = np.zeros((side, side), np.float32)
    image[corner[0] :, corner[1] :][: ink.shape[0], : ink.shape[1]] = ink
    return ndimage.gaussian_filter(image, stroke / 6)


def mismatch(these, those):
    """The mean distance from a descriptor to the nearest of the others."""
    return cdist(these, those).min(axis=1).mean()


def as_image(values, side=65):
    return values.reshape(side, side, -1)


@pytest.mark.parametrize("describe", WIDTHS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 64), (64, 3), (6, 64), (7, 7), (40, 64)])
def test_any_image_gives_finite_float32_rows(describe, shape):
    for image in np.zeros(shape), np.random.default_rng(0).random(shape):
        values = describe(image.astype(np.float32))
        assert (values.shape[1:], values.dtype) == ((WIDTHS[describe],), np.float32)
        assert np.isfinite(values).all()


@pytest.mark.parametrize("describe", [geometric_blur, shape_context, sift])
def test_a_blank_image_has_no_points(describe):
    assert not len(describe(np.zeros((32, 32), np.float32)))


@pytest.mark.parametrize("describe", [geometric_blur, shape_context, sift])
def test_a_shifted_shape_has_the_same_descriptors(describe):
    here, there = describe(letter()), describe(letter(corner=(20, 16)))
    assert mismatch(here, there) < 0.05 * mismatch(here, describe(letter(O)))


@pytest.mark.parametrize(
    ("describe", "side"), [(geometric_blur, 97), (shape_context, 65), (sift, 97)]
)
def test_a_rescaled_shape_is_nearer_than_another_shape(describe, side):
    small, large = describe(letter()), describe(letter(stroke=9, corner=(10, 14), side=side))
    assert mismatch(small, large) < 0.7 * mismatch(small, describe(letter(O)))


@pytest.mark.parametrize("describe", [geometric_blur, shape_context])
def test_edges_ignore_polarity_but_tell_up_from_down(describe):
    upright = describe(letter())
    assert mismatch(upright, describe(1 - letter())) < 0.3 * mismatch(
        upright, describe(np.rot90(letter(), 2))
    )


def test_geometric_blur_puts_a_vertical_edge_in_its_first_channel():
    step = np.tile(np.clip(np.arange(64, dtype=np.float32) - 30, 0, 2) / 2, (64, 1))
    values = geometric_blur(step).reshape(-1, 51, 4)
    assert_allclose(np.linalg.norm(values, axis=(1, 2)), 1, rtol=1e-5)
    assert_allclose(values[..., 2], 0, atol=1e-5)
    assert_allclose(values[..., 1], values[..., 0] / 2**0.5, atol=1e-5)
    right, below = values[32, [1, 3], 0]  # on the first ring: off the edge, and along it
    assert right < 0.7 * below


def test_the_shape_context_of_a_line_looks_along_it():
    step = np.tile(np.clip(np.arange(64, dtype=np.float32) - 30, 0, 2) / 2, (64, 1))
    values = shape_context(step).reshape(-1, 4, 15)
    assert np.flatnonzero(values[0].sum(axis=0)).tolist() == [3]  # down: 90 of 360 degrees
    assert np.flatnonzero(values[-1].sum(axis=0)).tolist() == [11]
    # On a line the mean distance is a third of its length, and the rings end at 1/4 to 2 of that.
    assert_allclose(values[0, :, 3].cumsum(), np.array([1 / 4, 1 / 2, 1, 2]) / 3, atol=2 / 64)


def test_sift_follows_a_turned_shape():
    upright = sift(letter())
    assert_allclose(np.linalg.norm(upright, axis=1), 1, atol=0.05)
    assert mismatch(upright, sift(np.rot90(letter()))) < 0.5 * mismatch(upright, sift(letter(O)))


@pytest.mark.parametrize(("describe", "side"), [(mr8, 65), (spin, 13)])
def test_a_turned_image_has_the_same_values_at_the_turned_points(describe, side):
    upright, turned = (as_image(describe(each), side) for each in (letter(), np.rot90(letter())))
    assert_allclose(turned, np.rot90(upright), atol=2e-3)


def test_the_spin_image_of_a_disc_is_light_inside_and_dark_outside():
    disc = (np.hypot(*np.mgrid[-32:33, -32:33]) < 9).astype(np.float32)
    rings = as_image(spin(disc), 13)[6, 6].reshape(11, 5)
    assert_allclose(rings.sum(axis=1), 1, rtol=1e-5)
    assert rings.argmax(axis=1)[[0, 2, 4, 7, 10]].tolist() == [4, 4, 4, 1, 1]


def test_mr8_tells_edges_from_bars_and_ranks_their_scales():
    bar = np.zeros((65, 65), np.float32)
    bar[:, 32] = 1
    on_bar = as_image(mr8(bar))[32, 32]
    assert_allclose(on_bar[:3], 0, atol=1e-4)
    assert on_bar[3] > on_bar[4] > on_bar[5] > 0
    on_edge = as_image(mr8(bar.cumsum(axis=1) - bar / 2))[32, 32]
    assert_allclose(on_edge[3:], 0, atol=1e-3)
    assert on_edge[:3].min() > 1


def test_a_patch_is_its_standardised_neighbourhood_shrunk():
    image = np.random.default_rng(0).random((9, 9), np.float32)
    window = (image[1:6, 3:8].ravel() - image.mean()) / image.std()
    length = np.linalg.norm(window)
    expected = window * np.log(1 + length / 0.03) / length
    assert_allclose(as_image(patches(image), 9)[3, 5], expected, rtol=1e-4)


@pytest.mark.parametrize("describe", [mr8, patches, spin])
def test_texture_ignores_brightness_and_contrast(describe):
    image = np.random.default_rng(0).random((20, 30), np.float32)
    assert_allclose(describe(image / 2 + 0.3), describe(image), atol=0.01)
