import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data
from threadpoolctl import threadpool_limits

from r2mkl import Gist
from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout

PHOTO = data.camera()[::4, ::4]


def plain_gist(grey, grid):
    """Every filter at full size, in float64."""

    def frequencies(side):
        return np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 2)

    def low_pass(image):
        gain = np.exp(-(np.hypot(*frequencies(len(image))) ** 2) * np.log(2) / 16)
        return np.fft.ifft2(np.fft.fft2(image) * gain).real

    image = np.pad(np.log(1 + 255.0 * (grey - grey.min()) / np.ptp(grey)), 5, "symmetric")
    image -= low_pass(image)
    image /= 0.2 + np.sqrt(np.abs(low_pass(image**2)))
    spectrum = np.fft.fft2(np.pad(image[5:-5, 5:-5], 32, "symmetric"))
    fx, fy = frequencies(len(spectrum))
    cells = np.empty((*grid, 4, 8))
    for scale, turn in np.ndindex(4, 8):
        angle = np.angle((fx + 1j * fy + 1e-30) * np.exp(1j * np.pi * turn / 8))
        radius = np.hypot(fx, fy) / len(spectrum) / (0.3 / 1.85**scale)
        gain = np.exp(-3.5 * (radius - 1) ** 2 - 2 * np.pi * angle**2)
        response = np.abs(np.fft.ifft2(spectrum * gain))[32:-32, 32:-32]
        blocks = response.reshape(grid[0], len(grey) // grid[0], grid[1], -1)
        cells[:, :, scale, turn] = blocks.mean(axis=(1, 3))
    return cells


def cells_of(image, **settings):
    gist = Gist(**settings)
    return gist.fit_transform([image]).reshape(*gist.grid, 4, 8)


@pytest.mark.parametrize(("size", "grid"), [(128, (8, 8)), (96, (2, 3))])
def test_values_match_a_plain_version(size, grid):
    image = PHOTO[:size, :size]
    found, expected = cells_of(image, size=size, grid=grid), plain_gist(image, grid)
    assert_allclose(found[:, :, :2], expected[:, :, :2], rtol=1e-3, atol=1e-5)
    assert_allclose(found, expected, rtol=0.02, atol=2e-4)  # the coarse scales are subsampled


@pytest.mark.parametrize(("scale", "turn"), [(0, 0), (1, 2), (2, 4), (3, 7)])
def test_a_grating_excites_the_filter_of_its_frequency_and_angle(scale, turn):
    down, right = np.indices((128, 128))
    along = right * np.cos(np.pi * turn / 8) - down * np.sin(np.pi * turn / 8)
    cells = cells_of(np.cos(2 * np.pi * 0.3 / 1.85**scale * along))
    assert_array_equal(cells[1:-1, 1:-1].reshape(36, 32).argmax(axis=1), 8 * scale + turn)


def test_a_shifted_shape_moves_to_the_cells_of_its_name():
    image = np.zeros((128, 128))
    image[36:44, 52:60] = 1
    here, there = cells_of(image), cells_of(np.roll(image, (32, 16), axis=(0, 1)))
    assert_allclose(there[3:6, 3:6], here[1:4, 2:5], atol=0.03 * here.max())
    layout = Gist().output_layout(Layout())
    energies = {name: there.ravel()[own].sum() for name, own in layout.groups.items()}
    assert max(energies, key=energies.get) == "r5c5"
    assert list(layout.grid) == [8, 8]


def test_groups_tile_the_columns_row_by_row():
    gist = Gist((2, 3), size=33)
    groups = gist.output_layout(Layout()).groups
    assert list(groups) == ["r1c1", "r1c2", "r1c3", "r2c1", "r2c2", "r2c3"]
    assert_array_equal(np.concatenate(list(groups.values())), np.arange(192))
    assert gist.transform([PHOTO]).shape == gist.output_shape((1, 128, 128)) == (1, 192)


def test_uneven_cells_average_to_the_whole_image():
    whole = cells_of(PHOTO, size=50, grid=(1, 1))[0, 0]
    assert_allclose(cells_of(PHOTO, size=50, grid=(3, 7)).mean(axis=(0, 1)), whole, rtol=1e-4)


def test_framing_greys_crops_and_stretches_the_range():
    wide = np.full((32, 64, 3), 200, np.uint8)
    wide[:, 12:52] = 10
    wide[8:16, 24:32] = [30, 60, 90]
    expected = np.zeros((1, 32, 32))
    expected[0, 8:16, 8:16] = 255
    assert_allclose(Gist(size=32).framed([wide]), expected, atol=1e-3)


def test_the_range_of_pixels_and_a_flat_image_do_no_harm():
    assert_allclose(cells_of(PHOTO / 255), cells_of(PHOTO), atol=1e-4)
    assert not cells_of(np.full((40, 50), 7)).any()


def test_power_flat_rows_and_threads():
    images = np.array([PHOTO[:32, :32], PHOTO[32:64, 32:64], PHOTO[64:96, 64:96]])
    with threadpool_limits(1):
        plain = Gist(size=32).transform(images)
    with threadpool_limits(2):
        rooted = Gist(size=32, power=0.5, image_shape=[32, 32]).transform(images.reshape(3, -1))
    assert plain.dtype == np.float32
    assert_allclose(rooted**2, plain, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [({"grid": [40, 2], "size": 32}, [PHOTO], "fewer cells"), ({}, PHOTO, "image_shape")],
)
def test_bad_input_is_named(settings, X, message):
    with pytest.raises(InputError, match=message):
        Gist(**settings).fit(X)
