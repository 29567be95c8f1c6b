import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl import HOG, GreyImages, InputError, PatchCoder, RowStandardizer, SquareRoot

NOISE = np.random.default_rng(0).integers(256, size=(4, 12, 10, 3), dtype=np.uint8)


@pytest.mark.parametrize("step", [HOG(), HOG(4, 3, 2, 5), GreyImages(), GreyImages(7, "principal")])
def test_the_output_is_as_announced_and_flat_rows_give_the_same(step):
    output = step.fit_transform(NOISE)
    assert (output.shape, output.dtype) == (step.output_shape(NOISE.shape), np.float32)
    flat = type(step)(**step.get_params() | {"image_shape": NOISE.shape[1:]})
    assert_array_equal(flat.fit_transform(NOISE.reshape(4, -1)), output)


@pytest.mark.parametrize(("degrees", "orientation"), [(10, 0), (50, 2), (90, 4), (130, 6)])
def test_hog_finds_the_direction_of_a_ramp(degrees, orientation):
    down, right = np.indices((60, 60))
    ramp = down * np.sin(np.radians(degrees)) + right * np.cos(np.radians(degrees))
    assert set(HOG().transform([ramp]).reshape(-1, 9).argmax(axis=1)) == {orientation}


def test_hog_ignores_polarity():
    assert_allclose(HOG().transform(255 - NOISE), HOG().transform(NOISE), atol=1e-3)


def test_the_principal_colour_shows_what_brightness_hides():
    ink = np.eye(6, dtype=bool)
    image = np.where(ink[..., None], [587, 0, 0], [0, 299, 0])  # equally bright
    assert_allclose(GreyImages(projection="principal").transform([image])[0, ..., 0], ink)


@pytest.mark.parametrize("projection", ["brightness", "principal"])
def test_grey_stays_grey_and_blank_stays_blank(projection):
    ramp = np.arange(12).reshape(3, 4, 1)
    step = GreyImages(projection=projection)
    assert_allclose(step.transform([(5 + ramp).repeat(3, axis=2)])[0], ramp / 11, atol=1e-6)
    assert not GreyImages(7, projection).transform(np.full((1, 20, 9, 3), 77)).any()


def test_faults_are_named():
    with pytest.raises(InputError, match="2 different sizes; set size"):
        GreyImages().transform([NOISE[0], NOISE[1, :5]])
    with pytest.raises(InputError, match="block_size must be at most cells"):
        HOG(cells=2).transform(NOISE)


def test_unsigned_patch_codes_add_the_two_signs():
    coder = PatchCoder(4, 5, n_rounds=2, random_state=0).fit(NOISE)
    both = coder.transform(NOISE).reshape(4, 4, 2, 5)
    unsigned = coder.set_params(signed=False).fit_transform(NOISE)
    assert unsigned.shape == coder.output_shape(NOISE.shape)
    assert_allclose(unsigned, both.sum(axis=2).reshape(4, -1))


def test_square_roots_keep_their_sign():
    assert SquareRoot().fit_transform([[4.0, 0, -9]]).tolist() == [[2, 0, -3]]


@pytest.mark.parametrize("step", [SquareRoot(), RowStandardizer()])
def test_a_dask_array_stays_one(step):
    da, rows = pytest.importorskip("dask.array"), NOISE.reshape(8, -1).astype(float)
    lazy = step.fit(rows).transform(da.from_array(rows, chunks=(3, -1)))
    assert_allclose(lazy.compute(scheduler="synchronous"), step.transform(rows))
