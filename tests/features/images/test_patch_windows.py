import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from r2mkl import InputError, PatchCoder, WindowedPatchCoder

IMAGES = np.random.default_rng(0).integers(0, 256, (40, 14, 17, 3), np.uint8)
CODING = {"patch_size": 3, "n_codes": 5, "pooling": (4, 5), "n_rounds": 3, "random_state": 0}


def coder(**params):
    return WindowedPatchCoder(**CODING | {"windows": (2, 3), "n_components": 4} | params)


def window_roots(model, cells):
    """Take one image's cells to (windows, codes), with places as shares of the image's sides."""
    roots = []
    for window in np.ndindex(*model.windows):
        centre = (np.array(window) + 0.5) / model.windows
        places = (np.array(list(np.ndindex(*model.pooling))) + 0.5) / model.pooling
        deviation = model.window_width / np.array(model.windows)
        weights = np.exp(-(((places - centre) / deviation) ** 2).sum(axis=1) / 2)
        roots.append(np.average(cells.reshape(len(places), -1), axis=0, weights=weights) ** 0.5)
    return roots


@pytest.mark.parametrize(
    "params",
    [{}, {"mirror": True}, {"signed": False, "n_components": 99, "window_width": 1, "damping": 1}],
)
def test_features_match_the_plain_recipe(params):
    model = coder(**params).fit(IMAGES)
    plain = PatchCoder(**CODING, signed=model.signed).fit(IMAGES)
    views = [IMAGES, IMAGES[:, :, ::-1]] if model.mirror else [IMAGES]
    roots = np.array([[window_roots(model, row) for row in plain.transform(v)] for v in views])
    scaled = StandardScaler().fit_transform(roots.reshape(-1, roots.shape[-1]))
    axes = PCA().fit(scaled).components_[: model.n_components].T
    axes *= np.sign((axes * model.projection_).sum(axis=0))  # an axis has no sign of its own
    components = scaled @ axes
    components /= np.sqrt(components.var(axis=0) + model.damping * scaled.shape[1])
    expected = np.hstack(np.sort(components.reshape(len(views), len(IMAGES), -1), axis=0)[::-1])

    features = model.transform(IMAGES)
    assert_allclose(features, expected - expected.mean(axis=0), atol=1e-3)
    assert features.dtype == np.float32
    assert model.output_shape(IMAGES.shape) == features.shape
    assert len(model.get_feature_names_out()) == features.shape[1]


def test_a_mirror_image_has_the_same_features_but_an_upturned_one_has_not():
    model = coder(mirror=True, n_images=10).fit(IMAGES)
    features = model.transform(IMAGES)
    assert_allclose(model.transform(IMAGES[:, :, ::-1]), features, atol=1e-4)
    assert np.abs(model.transform(IMAGES[:, ::-1]) - features).mean() > 0.1


def test_images_of_different_sizes():
    images = [IMAGES[0], IMAGES[1, :9, :8], IMAGES[2, :, :11]]
    model = coder(mirror=True).fit(images)
    alone = [model.transform([image])[0] for image in images]
    assert_allclose(model.transform(images), alone, atol=1e-4)


@pytest.mark.parametrize(
    ("images", "params"), [(np.zeros((4, 8, 8)), {}), (IMAGES, {"window_width": 1e-4})]
)
def test_flat_images_and_narrow_windows_give_finite_features(images, params):
    assert np.isfinite(coder(**params).fit_transform(images)).all()


def test_threads_do_not_change_the_features():
    with threadpool_limits(1):
        alone = coder(mirror=True).fit_transform(IMAGES)
    with threadpool_limits(3):
        assert_array_equal(coder(mirror=True).fit_transform(IMAGES), alone)


def test_a_device_gives_the_same_features():
    pytest.importorskip("torch", reason="needs the torch extra")
    model = coder(mirror=True).fit(IMAGES)
    expected = model.transform(IMAGES)
    assert_allclose(model.set_params(device="cpu").transform(IMAGES), expected, atol=1e-3)


@pytest.mark.parametrize("change", [{"mirror": True}, {"windows": (3, 3)}, {"signed": False}])
def test_another_shape_of_output_is_refused(change):
    with pytest.raises(InputError, match="fit again"):
        coder().fit(IMAGES).set_params(**change).transform(IMAGES)
