"""Tables of every kind of column, through the regressor."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl import InputError, load_model, save_model
from r2mkl.models.auto_mkl.estimators import AutoMKLRegressor

rng = np.random.default_rng(0)
CODES, NUMBERS = np.arange(60) % 4, rng.normal(size=60)
IS_GAP = np.arange(60) % 7 == 0
Y = np.array([0, 5, -3, 1])[CODES] + NUMBERS
WORDS = np.array(["a", "b", "c", "d"], dtype=object)[CODES]
ARRAY = np.column_stack([np.where(IS_GAP, np.nan, CODES), NUMBERS])


def frame(kind, size=NUMBERS):
    return pd.DataFrame({"kind": pd.Series(kind).mask(IS_GAP), "size": size})


@pytest.mark.parametrize(
    ("X", "categorical"),
    [
        (frame(WORDS), None),
        (frame(pd.array(WORDS, "string"), pd.array(NUMBERS, "Float64")), None),
        (frame(pd.Categorical(CODES, categories=[3, 9, 1, 0, 2])), None),
        (frame(pd.array(CODES, "Int64"), NUMBERS.astype(object)), ["kind"]),
        (frame(WORDS, pd.Timestamp("2020-01-01") + pd.to_timedelta(NUMBERS, "D")), None),
        (frame(WORDS).to_numpy(), None),
        (frame(WORDS).to_numpy().tolist(), None),
        (frame(WORDS, NUMBERS.astype(str)), None),
    ],
    ids=["text", "nullable", "categorical", "named", "dates", "objects", "lists", "numerals"],
)
def test_every_form_of_one_table_gives_the_same_model(X, categorical):
    expected = AutoMKLRegressor(categorical=[0]).fit(ARRAY, Y).predict(ARRAY)
    model = AutoMKLRegressor(categorical=categorical).fit(X, Y)
    assert_allclose(model.predict(X), expected, atol=0.01)


def test_a_level_is_known_as_a_number_or_as_text_and_new_levels_are_all_alike():
    model = AutoMKLRegressor().fit(pd.DataFrame({"kind": CODES.astype(str), "size": NUMBERS}), Y)

    def predict(kinds):
        return model.predict(pd.DataFrame({"kind": kinds, "size": 0.0}))

    assert_allclose(predict([1.0, 2.0]), [5, -3], atol=0.2)
    assert_array_equal(predict([1, 2]), predict(["1", "2"]))
    assert_array_equal(predict(["new"]), predict([77]))


def test_identifiers_are_ignored():
    X = frame(WORDS)
    named = X.assign(name=[f"sample {i}" for i in range(60)])
    expected = AutoMKLRegressor().fit(X, Y).predict(X)
    assert_array_equal(AutoMKLRegressor().fit(named, Y).predict(named), expected)


def test_a_gap_can_itself_predict():
    X = np.where(IS_GAP, np.nan, NUMBERS)[:, None]
    assert_allclose(
        AutoMKLRegressor().fit(X, 1.0 * IS_GAP).predict([[np.nan], [0]]), [1, 0], atol=0.05
    )


def test_text_or_infinity_among_numbers_is_refused():
    model = AutoMKLRegressor().fit(frame(WORDS), Y)
    with pytest.raises(InputError, match=r"column 'size' held numbers in training.*'large'"):
        model.predict(frame(WORDS, "large"))
    with pytest.raises(ValueError, match="infinity"):
        model.predict(frame(WORDS, np.inf))


def test_a_model_file_keeps_the_levels_and_gives_the_same_importances(tmp_path):
    model = AutoMKLRegressor().fit(X := frame(WORDS), Y)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)


def test_a_word_for_a_gap_does_not_turn_measurements_into_categories():
    X = frame(WORDS, np.where(IS_GAP, "?", NUMBERS.astype(str)))
    with pytest.raises(InputError, match=r"column 'size' holds numbers, and also '\?'"):
        AutoMKLRegressor().fit(X, Y)
    assert AutoMKLRegressor(categorical=["size"]).fit(X, Y).score(X, Y) > 0.5
