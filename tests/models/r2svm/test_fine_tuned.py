import numpy as np
import pytest
from sklearn.datasets import load_digits, make_circles
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from r2mkl import FineTunedR2SVMClassifier, InputError, load_model, save_model

DIGITS, LABELS = load_digits(return_X_y=True)
DIGITS = scale(DIGITS)
X, y, X_NEW = DIGITS[:400], LABELS[:400], DIGITS[400:600]


def small(**changes):
    model = FineTunedR2SVMClassifier(n_epochs=2, n_channels=8, n_rectifiers=20, random_state=0)
    return model.set_params(**changes)


@pytest.mark.parametrize("n_layers", [1, 4])
@pytest.mark.parametrize(("n_classes", "width"), [(10, 64), (2, 64), (3, 7)])
def test_it_starts_with_the_scores_of_the_r2svm(n_layers, n_classes, width):
    model = small(n_epochs=0, n_layers=n_layers, C=1.0).fit(X[:, -width:], y % n_classes)
    new = X_NEW[:, -width:]
    np.testing.assert_allclose(
        model.decision_function(new), model.r2svm_.decision_function(new), atol=1e-4
    )


def test_the_defaults_separate_circles_on_which_the_r2svm_fails():
    (rows, ring), (new, truth) = (
        make_circles(300, noise=0.1, factor=0.4, random_state=seed) for seed in (0, 1)
    )
    model = FineTunedR2SVMClassifier(n_epochs=5, random_state=0).fit(scale(rows), ring)
    assert model.score(scale(new), truth) > 0.97 > 0.7 > model.r2svm_.score(scale(new), truth)


def test_every_matrix_of_the_plain_stack_is_tuned():
    start, tuned = (small(n_epochs=n, n_channels=0, n_rectifiers=0, weight_decay=0) for n in (0, 3))
    assert tuned.fit(X, y).score(X, y) > start.fit(X, y).score(X, y)
    for before, after in zip(start.stack_.matrices, tuned.stack_.matrices, strict=True):
        assert np.abs(after - before).mean() > 1e-3


def test_early_stopping_keeps_the_best_epoch():
    settings = {"early_stopping": True, "n_iter_no_change": 3, "validation_fraction": 0.3}
    noisy = np.where(np.arange(len(y)) % 3, y, y[::-1])
    model = small(n_epochs=99, learning_rate=0.02, **settings).fit(X, noisy)
    scores = model.validation_scores_
    assert len(scores) == np.argmax(scores) + 4
    assert scores[model.n_epochs_] == max(scores) > scores[-1]
    shorter = small(n_epochs=model.n_epochs_, learning_rate=0.02, **settings).fit(X, noisy)
    np.testing.assert_array_equal(model.decision_function(X), shorter.decision_function(X))


def test_the_seed_decides_the_model_and_threads_do_not():
    def scores(seed, n_threads):
        with threadpool_limits(n_threads):
            return small(random_state=seed).fit(X, y).decision_function(X_NEW)

    np.testing.assert_array_equal(scores(0, 1), scores(0, 2))
    assert not np.allclose(scores(0, 1), scores(1, 1))


def test_rows_of_weight_zero_do_not_count():
    weighted = small().fit(X, y, sample_weight=np.arange(len(y)) < 300)
    fewer = small().fit(X[:300], y[:300])
    np.testing.assert_array_equal(weighted.decision_function(X), fewer.decision_function(X))


def test_a_heavy_class_wins_rows_that_say_nothing():
    rows, labels = np.zeros((64, 2)), np.arange(64) % 2
    model = small(n_epochs=20, class_weight={0: 1.0, 1: 3.0}).fit(rows, labels)
    assert model.decision_function(rows[:1]) == pytest.approx((3 - 1) / (3 + 1), abs=0.1)


def test_a_saved_model_predicts_the_same(tmp_path):
    model = small(early_stopping=True).fit(X, y)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.decision_function(X_NEW), model.decision_function(X_NEW))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_epochs": -1}, "n_epochs must be"),
        ({"learning_rate": 1e12, "weight_decay": 0}, "lower learning_rate"),
        ({"early_stopping": True, "validation_fraction": 0.001}, "too few rows"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        small(**changes).fit(X, y)
