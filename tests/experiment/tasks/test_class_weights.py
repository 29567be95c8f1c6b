import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from r2mkl import InputError, fit_model
from r2mkl.experiment.tasks.class_weights import as_sample_weights

X = np.random.default_rng(0).normal(size=(80, 3)).round(3)
Y = (np.arange(80) % 4 == 0).astype(int)
SMALL = {"max_depth": 2, "random_state": 0}
FOREST = RandomForestClassifier(3, class_weight="balanced", **SMALL)


@pytest.mark.parametrize(
    "estimator",
    [
        FOREST,
        make_pipeline(StandardScaler(), FOREST),
        RandomForestClassifier(3, class_weight="balanced_subsample", **SMALL),
        ExtraTreesClassifier(3, class_weight="balanced_subsample", **SMALL),
        ExtraTreesClassifier(3, class_weight={1: 5}, **SMALL),
        HistGradientBoostingClassifier(max_iter=3, class_weight={0: 1, 1: 5}, **SMALL),
        DecisionTreeClassifier(class_weight="balanced", **SMALL),
    ],
)
def test_a_tables_numbered_classes_are_weighted_as_numbers_are(estimator, tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(label=Y).to_csv(tmp_path / "rows.csv", index=False)
    dataset = {"source": "table", "path": tmp_path / "rows.csv"}
    model = fit_model({"dataset": dataset, "classifiers": {"trees": estimator}})
    assert_allclose(model.predict_proba(X), clone(estimator).fit(X, Y).predict_proba(X))


def test_a_weight_for_no_class_is_refused():
    with pytest.raises(InputError, match="class_weight: unknown class 'il'"):
        as_sample_weights(RandomForestClassifier(class_weight={"il": 2}), np.array(["ill", "well"]))
