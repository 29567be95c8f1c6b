"""scikit-learn's own checks on every public estimator, and use in its pipelines and searches."""

import pickle
from contextlib import suppress
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import estimator_checks, get_tags

import r2mkl
from r2mkl.features.images import batches as images
from r2mkl.features.images.base import ImageStep
from tests.shipped import ESTIMATORS, ON_TABLES, each_of, output, quick

pytestmark = [
    pytest.mark.filterwarnings("ignore:No features were selected"),
    pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names"),
]

# The one exception, which scikit-learn's SVC, SVR, LinearSVC and LinearSVR have too. It asks for
# seven digits; test_invariants.py asks for the solvers' tolerance.
AS_FOR_OTHER_SVMS = {
    "check_sample_weight_equivalence_on_dense_data": "solvers stop at a tolerance, or draw rows",
    "check_sample_weight_equivalence_on_sparse_data": "solvers stop at a tolerance",
}
# scikit-learn runs these on its own estimators, but not in `check_estimator`.
FRAME_CHECKS = [
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_global_output_transform_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
]
# The checks make some hundred fits, which at these estimators' default sizes take most of a minute.
SLOW_DEFAULTS = {
    "ApproximateGMKLClassifier": {"n_landmarks": 24, "share_weights": True},
    "FineTunedR2SVMClassifier": {"n_epochs": 3, "n_channels": 4, "n_rectifiers": 8},
    "PixelComparisonClassifier": {"n_rounds": 100},
    "R2SVMClassifier": {"C": 1.0, "n_iter_no_change": 1},
    "R2SVMClassifierCV": {"n_layers": 3, "n_folds": 2, "min_width": 8},
}
SMALL_IMAGES = {
    "BagOfWords": {"descriptor": "patches", "size": 6, "words_per_class": 2},
    "Gist": {"size": 16, "grid": (2, 2)},
    "HOG": {"cells": 3, "cell_size": 2},
    "PatchCoder": {"patch_size": 3, "n_codes": 8, "n_patches": 500},
    "WindowedPatchCoder": {"patch_size": 3, "n_codes": 8, "n_patches": 500, "pooling": (2, 2)},
}
IMAGE_STEPS = [each for each in ESTIMATORS if isinstance(each, ImageStep)]

rng = np.random.default_rng(0)
CLASSES = np.arange(36) % 3
TABLE = pd.DataFrame(rng.normal(size=(36, 4)) + 4 * np.eye(4)[CLASSES], columns=list("abcd"))
TABLE.index += 100
LABELS = pd.Series(np.array(["oak", "ash", "elm"])[CLASSES], TABLE.index)


def for_digits(step):
    return quick(step, image_shape=(8, 8), **SMALL_IMAGES.get(type(step).__name__, {}))


def check_all(estimator, expected_failures):
    checks = estimator_checks.estimator_checks_generator(clone(estimator))
    for instance, check in checks:
        if check.func.__name__ not in expected_failures:
            with suppress(SkipTest):  # such as for the array API, which is off
                check(instance)


def check_frames(estimator):
    gives_columns = hasattr(estimator, "transform") and not isinstance(estimator, r2mkl.GreyImages)
    for name in FRAME_CHECKS if gives_columns else FRAME_CHECKS[:1]:
        if get_tags(estimator).requires_fit or name != "check_get_feature_names_out_error":
            getattr(estimator_checks, name)(type(estimator).__name__, clone(estimator))


@each_of(ON_TABLES)
def test_the_defaults_pass_scikit_learns_checks(estimator):
    smaller = SLOW_DEFAULTS.get(type(estimator).__name__, {})
    check_all(clone(estimator).set_params(**smaller), AS_FOR_OTHER_SVMS)
    check_frames(quick(estimator))


@each_of(
    [
        r2mkl.BoostingClassifier(n_rounds=30, learner="stump"),
        r2mkl.DCNClassifier(2, 16, "joint", n_steps=4),
        r2mkl.DCNClassifier(n_hidden=16, tuning="none", init="rbm"),
        r2mkl.NearestNeighbourClassifier(distance="chi2"),
    ]
)
def test_other_modes_pass_them(estimator):
    check_all(estimator, expected_failures=())


@each_of(IMAGE_STEPS)
def test_image_steps_pass_them_on_flat_rows(estimator, monkeypatch):
    as_image = images._as_image

    def of_any_width(item, shape):  # the checks choose their own widths
        if item.ndim == 1:
            item = np.resize(item, np.prod(shape))
            item[::17] = 0  # or one column would make a blank image
        return as_image(item, shape)

    monkeypatch.setattr(images, "_as_image", of_any_width)
    check_all(clone(estimator).set_params(image_shape=(16, 16)), expected_failures=())
    check_frames(for_digits(estimator))


@each_of([each for each in ESTIMATORS if each not in ON_TABLES])
def test_those_that_take_no_table_pass_the_checks_without_data(estimator):
    for check in (
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ):
        check(type(estimator).__name__, estimator)


def test_no_tag_spares_an_estimator_the_checks_unnoticed():
    checked = {type(each) for each in ON_TABLES + IMAGE_STEPS}
    assert {type(each).__name__ for each in ESTIMATORS if type(each) not in checked} == {
        "Calibrator",  # takes as many columns as there are classes
        "MFCC",  # takes waveforms, and gives many rows for each
    }


def search(steps, X, y):
    """Search a pipeline that passes data frames along, and return its best, fitted on all rows."""
    pipeline = Pipeline([("first", "passthrough"), *make_pipeline(*steps).steps])
    grid = {pipeline.steps[-1][0]: [steps[-1]]}
    found = GridSearchCV(pipeline.set_output(transform="pandas"), grid, cv=2, error_score="raise")
    best = found.fit(X, y).best_estimator_
    assert found.best_score_ > 0.6
    assert_array_equal(output(pickle.loads(pickle.dumps(best)), X), output(best, X))
    assert is_regressor(best) or set(best.predict(X)) == set(y)
    return best


def check_named_output(steps, X):
    frame = steps.transform(X)
    assert list(frame.columns) == list(steps.get_feature_names_out())
    assert frame.index.equals(X.index)


@each_of(ON_TABLES)
def test_data_frames_and_text_labels_in_a_search(estimator):
    steps = [r2mkl.Standardizer(), quick(estimator)]
    if not hasattr(estimator, "predict"):
        steps.append(r2mkl.LinearSVMClassifier())
    best = search(steps, TABLE, TABLE["a"] if is_regressor(estimator) else LABELS)
    if hasattr(estimator, "transform"):
        check_named_output(best[:3], TABLE)
    with pytest.raises(ValueError, match="same order"):
        output(best[2], TABLE[list("dcba")])


@each_of(IMAGE_STEPS)
def test_images_as_data_frames_in_a_search(estimator):
    digits = load_digits(n_class=2, as_frame=True)
    X, y = digits.data[:24], digits.target[:24].map({0: "zero", 1: "one"})
    steps = [for_digits(estimator), *[r2mkl.HOG()] * isinstance(estimator, r2mkl.GreyImages)]
    best = search([*steps, r2mkl.Standardizer(), r2mkl.LinearSVMClassifier()], X, y)
    check_named_output(best[:-1], X.reset_index(drop=True))


def test_speech_in_a_search():
    times = np.arange(4000) / 8000
    tones = [0.3 * np.sin(2 * np.pi * pitch * times) for pitch in (300, 1500)]
    frames = r2mkl.Frames.from_waveforms([t + rng.normal(0, 0.01, 4000) for t in tones], 8000)
    labels = np.array(["low", "high"])[frames.utterances]
    best = search([r2mkl.MFCC(context=3), r2mkl.LinearSVMClassifier()], frames, labels)
    assert list(best[-1].feature_names_in_) == list(best[1].get_feature_names_out())


def test_scores_as_a_data_frame_in_a_search():
    scores = TABLE[list("bca")]  # in the order of the sorted labels
    assert list(search([r2mkl.Calibrator()], scores, LABELS).classes_) == ["ash", "elm", "oak"]
