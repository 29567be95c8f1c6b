import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from r2mkl import DCNClassifier, InputError
from r2mkl.core.capabilities import capabilities_of

DIGITS, LABELS = load_digits(return_X_y=True)
DIGITS = scale(DIGITS)
TRAIN, TEST = (DIGITS[:900:2], LABELS[:900:2]), (DIGITS[1:900:2], LABELS[1:900:2])
TUNINGS = pytest.mark.parametrize("tuning", ["none", "module", "joint"])


def small(**changes):
    return DCNClassifier(n_hidden=16, n_steps=4, random_state=0).set_params(**changes)


@pytest.mark.parametrize("make", [make_moons, lambda *a, **k: make_circles(*a, factor=0.4, **k)])
def test_the_defaults_bend_a_boundary(make):
    (X, y), (X_new, y_new) = (make(300, noise=0.1, random_state=seed) for seed in (0, 1))
    assert DCNClassifier(random_state=0).fit(scale(X), y).score(scale(X_new), y_new) > 0.97


@pytest.mark.parametrize("init", ["random", "rbm"])
def test_tuning_beats_fixed_weights(init):
    fixed, module, joint = (
        small(tuning=tuning, init=init, n_steps=10, ridge=0.5).fit(*TRAIN).score(*TEST)
        for tuning in ("none", "module", "joint")
    )
    assert min(module, joint) > max(0.85, fixed + 0.1)


def test_an_rbm_finds_better_fixed_weights_than_chance_does():
    random, rbm = (
        small(tuning="none", init=init, rbm_epochs=50).fit(*TRAIN).score(*TEST)
        for init in ("random", "rbm")
    )
    assert rbm > random + 0.05


@TUNINGS
def test_each_module_sees_all_outputs_below_and_only_joint_tuning_revisits_it(tuning):
    first, *_, last = small(tuning=tuning).fit(*TRAIN).networks_
    assert [module.lower.shape for module in last] == [(65, 16), (75, 16), (85, 16)]
    assert np.array_equal(first[0].lower, last[0].lower) == (tuning != "joint")


@TUNINGS
def test_a_stage_is_a_plain_fit_at_that_depth(tuning):
    model, X_new, depths = small(tuning=tuning), TEST[0], [2, 3, 1]
    assert capabilities_of(model).path == "n_layers"
    path = list(model.predict_path(*TRAIN, X_new, depths))
    assert not hasattr(model, "networks_")
    staged = list(model.fit(*TRAIN).staged_decision_function(X_new))
    for depth, stage in zip(depths, path, strict=True):
        plain = small(tuning=tuning, n_layers=depth).fit(*TRAIN)
        np.testing.assert_array_equal(staged[depth - 1], plain.decision_function(X_new))
        np.testing.assert_array_equal(stage.predictions, plain.predict(X_new))


def test_the_number_of_threads_changes_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(17_000, 112)).astype(np.float32), rng.integers(3, size=17_000)
    model = small(n_layers=2, n_steps=1, tuning="joint", init="rbm", rbm_epochs=1)
    scores = []
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            scores.append(model.fit(X, y).decision_function(X))
    np.testing.assert_array_equal(*scores)


def test_working_in_the_span_of_few_rows_reaches_the_same_optimum(monkeypatch):
    # One hidden unit for two classes leaves a single optimum, up to its sign.
    rows = np.flatnonzero(LABELS < 2)[:20]
    model = small(n_layers=1, n_hidden=1, n_steps=200, ridge=1.0, weight_decay=1.0)
    in_span = model.fit(DIGITS[rows], LABELS[rows]).decision_function(DIGITS)
    assert model.basis_.shape == (64, 20)
    monkeypatch.setattr("r2mkl.solvers.spectrum._MAX_SPAN", 0)
    in_full = model.fit(DIGITS[rows], LABELS[rows]).decision_function(DIGITS)
    assert model.basis_ is None
    np.testing.assert_allclose(in_span, in_full, atol=0.02)


def test_training_holds_neither_the_hidden_layer_nor_a_copy_of_the_rows():
    rng = np.random.default_rng(0)
    X, y = rng.random((100_000, 64), dtype=np.float32), rng.integers(2, size=100_000)
    model = small(n_layers=2, n_hidden=64, n_steps=1)
    tracemalloc.start()
    with threadpool_limits(1):
        model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert peak / 3 < model.estimate_cost(X.shape, 2).memory < 3 * peak


@TUNINGS
@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("constant", [0.0, 7.0])
def test_constant_features_give_the_commonest_class(tuning, width, constant):
    X, y = np.full((10, width), constant), np.array([*"abbbbbbbcc"])
    assert set(small(tuning=tuning).fit(X, y).predict(X)) == {"b"}


def test_a_negligible_ridge_survives_dependent_hidden_units():
    X, y = make_moons(200, noise=0.05, random_state=0)
    model = small(n_hidden=100, tuning="none", ridge=1e-30).fit(scale(X), y)
    assert model.score(scale(X), y) > 0.97


def test_more_tuning_is_estimated_to_cost_more():
    costs = [small(tuning=t).estimate_cost((10_000, 400), 10) for t in ("none", "module", "joint")]
    assert 0 < costs[0].flops < costs[1].flops < costs[2].flops


@pytest.mark.parametrize(
    ("changes", "factor", "message"),
    [
        ({"tuning": "all"}, 1, "tuning must be"),
        ({"weight_decay": 0}, 1, "weight_decay must be"),
        ({"weight_decay": 1}, 1e30, "standardise"),
    ],
)
def test_bad_input_is_refused(changes, factor, message):
    with pytest.raises(InputError, match=message):
        small(**changes).fit(factor * TRAIN[0], TRAIN[1])
