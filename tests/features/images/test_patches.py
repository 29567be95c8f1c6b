import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from r2mkl import LinearSVMClassifier, PatchCoder, Standardizer
from r2mkl.core.errors import InputError


def pictures(*shape):
    images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    images.flat[:2] = 0, 255
    return images


def coder(**params):
    return PatchCoder(
        **{"n_codes": 7, "n_rounds": 3, "n_patches": 2000, "random_state": 0} | params
    )


def by_the_recipe(model, image):
    size, stride = model.patch_size, model.stride
    image = np.atleast_3d(image).astype(float)
    windows = sliding_window_view(image, (size, size, image.shape[2]))[::stride, ::stride, 0]
    patches = windows.reshape(-1, windows[0, 0].size)
    patches = patches - patches.mean(axis=1, keepdims=True)
    patches /= np.sqrt(patches.var(axis=1, ddof=1, keepdims=True) + model.variance_floor_)
    codes = model.coder_.transform(patches).reshape(*windows.shape[:2], -1)
    bands = np.array_split(codes, model.pooling[0])
    cells = [cell for band in bands for cell in np.array_split(band, model.pooling[1], axis=1)]
    return np.concatenate([cell.mean(axis=(0, 1)) for cell in cells])


@pytest.mark.parametrize(
    ("shape", "params"),
    [
        ((32, 32, 3), {"n_codes": 50}),
        ((13, 20), {"patch_size": 3, "pooling": (1, 3)}),
        ((41, 17, 4), {"patch_size": 5, "stride": 2, "pooling": (3, 1), "alpha": 0}),
        ((6, 6, 3), {"pooling": (1, 1), "codebook": "random_patches"}),
        ((70, 45), {"patch_size": 2, "n_codes": 33}),  # several batches of strips
        ((30, 9, 2), {"patch_size": 4, "stride": 3}),
        ((20, 20), {"patch_size": 3, "stride": 5}),
        ((16, 16), {"patch_size": 13}),
        ((9, 9, 3), {"patch_size": 1, "pooling": (9, 9)}),
    ],
)
def test_features_match_the_plain_recipe(shape, params):
    images = pictures(5, *shape)
    model = coder(**params).fit(images)
    assert model.variance_floor_ == 10
    expected = [by_the_recipe(model, image) for image in images]
    assert_allclose(model.transform(images), expected, atol=2e-5)
    assert model.output_shape(images.shape) == np.shape(expected)
    assert len(model.get_feature_names_out()) == len(expected[0])


@pytest.mark.parametrize("contrast_epsilon", [10, 1e-3, 1e-9])
@pytest.mark.parametrize("brightness", [0, 1e5])
def test_faint_patches_beside_strong_edges_keep_their_precision(contrast_epsilon, brightness):
    images = brightness + pictures(5, 24, 24).astype(np.float32)
    images[:, 7:] = brightness + 200 + (images[:, 7:] > brightness + 253) / 64
    model = coder(contrast_epsilon=contrast_epsilon).fit(images)
    assert_allclose(model.transform(images), [by_the_recipe(model, i) for i in images], atol=1e-4)


def test_features_do_not_depend_on_the_other_images():
    images = [*pictures(3, 14, 14), pictures(9, 20), pictures(14, 14) * 1e4]
    model = coder().fit(images[:4])
    assert_array_equal(model.transform(images), [model.transform([i])[0] for i in images])


def test_images_of_different_sizes():
    images = [pictures(12, 9), pictures(30, 31), pictures(7, 7)]
    model = coder().fit(images)
    assert_allclose(model.transform(images), [by_the_recipe(model, i) for i in images], atol=2e-5)


@pytest.mark.parametrize("rescale", [lambda x: x / 255, lambda x: x.astype(np.uint16) * 257])
def test_the_range_of_the_pixels_does_not_matter(rescale):
    images = pictures(20, 10, 10)
    assert_allclose(
        coder().fit_transform(rescale(images)), coder().fit_transform(images), atol=1e-4
    )


def test_flat_images_give_finite_features():
    assert np.isfinite(coder().fit_transform(np.zeros((4, 8, 8)))).all()


def test_threads_do_not_change_the_features():
    images, model = pictures(300, 16, 16, 3), coder(n_codes=20, n_patches=30_000)
    with threadpool_limits(1):
        alone = model.fit_transform(images)
    with threadpool_limits(3):
        assert_array_equal(model.fit_transform(images), alone)


def test_flat_rows_in_a_grid_search():
    X, y = load_digits(return_X_y=True)
    steps = coder(patch_size=4, image_shape=(8, 8)), Standardizer(), LinearSVMClassifier(C=0.1)
    search = GridSearchCV(make_pipeline(*steps), {"patchcoder__n_codes": [1, 20]}, cv=2)
    search.fit(X[:600], y[:600])
    assert search.best_params_ == {"patchcoder__n_codes": 20}
    assert search.best_score_ > 0.85


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((4, 64)), "image_shape"),
        (np.zeros((4, 3, 32, 32)), "channels-last"),
        (np.full((4, 8, 8), np.nan), "NaN"),
        ([np.zeros((8, 8)), np.zeros((8, 8, 3))], "equally many channels"),
        ([], "at least one image"),
    ],
)
def test_bad_images_name_their_fault(images, message):
    with pytest.raises(InputError, match=message):
        coder().fit(images)


def test_grey_images_after_colour_training_are_refused():
    with pytest.raises(InputError, match="3 channels; got 1"):
        coder().fit(pictures(3, 8, 8, 3)).transform(pictures(3, 8, 8))


@pytest.mark.parametrize("change", [{"n_codes": 400}, {"patch_size": 7}])
def test_a_codebook_of_another_shape_is_refused(change):
    model = coder().fit(pictures(3, 9, 9)).set_params(**change)
    with pytest.raises(InputError, match="fit again"):
        model.transform(pictures(3, 9, 9))
