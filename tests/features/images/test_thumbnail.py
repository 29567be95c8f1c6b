import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.preprocessing import scale

from r2mkl import InputError, RowStandardizer, Thumbnail
from r2mkl.core.layout import Layout

IMAGES = np.random.default_rng(0).integers(256, size=(5, 24, 32, 3), dtype=np.uint8)


def tents(start, stop, n_cells, n_pixels):
    """Return each cell's weights on the pixels, which fall to zero at its neighbours' centres."""
    side = (stop - start) / n_cells
    centres = start + side * (np.arange(n_cells)[:, None] + 0.5)
    weights = np.maximum(1 - np.abs(np.arange(n_pixels) + 0.5 - centres) / side, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def test_a_pixel_is_the_mean_grey_around_its_cell_of_the_crop():
    step = Thumbnail(size=(3, 2), crop=(0.25, 0.5, 0.75, 1))
    grey = np.array([Image.fromarray(image).convert("F") for image in IMAGES])
    coarse, fine = (tents(12, 24, 3 * n, 24) @ grey @ tents(8, 24, 2 * n, 32).T for n in (1, 4))
    rows = step.fit_transform(IMAGES)
    assert (rows.shape, rows.dtype) == (step.output_shape(IMAGES.shape), np.float32)
    assert_allclose(rows, coarse.reshape(5, 6), rtol=1e-5)
    assert_allclose(step.framed(IMAGES), fine, rtol=1e-5)


def test_the_layout_names_the_pixel_that_a_spot_falls_in():
    image = np.zeros((1, 42, 24))
    image[0, 8:10, 22:] = 200
    step = Thumbnail().fit(image)
    layout = step.output_layout(Layout())
    assert list(layout.grid) == [21, 12]
    assert layout.names[step.transform(image).argmax()] == "r5c12"


def test_images_may_be_flat_or_differ_in_size():
    flat = Thumbnail(image_shape=(24, 32, 3)).fit_transform(IMAGES.reshape(5, -1))
    assert_array_equal(flat, Thumbnail().fit_transform(IMAGES))
    rows = Thumbnail().fit_transform([np.full((50, 30), 7), np.full((2, 3), 9)])
    assert_allclose(rows, np.repeat([[7], [9]], 252, axis=1))


@pytest.mark.parametrize("crop", [(0.5, 0, 0.5, 1), (0, 1, 1, 0), (48, 0, 176, 224), (0, 1)])
def test_a_bad_crop_is_named(crop):
    with pytest.raises(InputError, match="crop"):
        Thumbnail(crop=crop).fit(IMAGES)


def test_each_row_is_standardised_by_itself():
    rows = IMAGES.reshape(5, -1).astype(float)
    assert_allclose(RowStandardizer().fit_transform(rows), scale(rows, axis=1), atol=1e-12)
    assert not RowStandardizer().fit_transform(np.full((2, 252), 0.1, np.float32)).any()
