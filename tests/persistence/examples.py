"""Tiny models of every kind, on synthetic data.

`python -m tests.persistence.examples` saves those that `saved/` lacks for today's format, each
with its input and output. Files that are there stand for users' files, and are never rewritten.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

import r2mkl
from r2mkl.core.layout import Layout
from r2mkl.datasets.table_inputs import describe_columns
from r2mkl.features.row_coordinates import RowCoordinates
from r2mkl.features.table_steps import CategoryEncoder, ConfoundRemover, KernelFeatures, MeanImputer
from r2mkl.features.to_dense import ToDense
from r2mkl.features.views import ViewSelector
from r2mkl.kernels.base import RBF, Linear
from r2mkl.kernels.learning.families import PolynomialOfSum, Product, Sum
from r2mkl.kernels.learning.regularizers import L1, L2, ElasticNet, LogDet, Lp
from r2mkl.models.baselines.constant import MajorityClassifier, MeanRegressor
from r2mkl.persistence.migrations import format_version

SAVED = Path(__file__).with_name("saved")
N_ROWS, RATE = 24, 8000
SMALL = {"n_codes": 3, "n_hidden": 4, "n_layers": 2, "n_rounds": 4, "n_steps": 2, "min_width": 6}
NARROW = {"n_channels": 2, "n_rectifiers": 4, "n_epochs": 2}


def data(kind):
    """Return an array for `as_input`, and the targets."""
    rng, labels = np.random.RandomState(0), np.arange(N_ROWS) % 3
    rows = rng.normal(size=(N_ROWS, 3)) + 2 * np.eye(3)[labels]
    names = np.array(["ash", "birch", "čedar"])[labels]
    return {
        "table": (rows, labels),
        "named": (rows, names.astype(object)),
        "binary": (rows.astype(np.float32), labels == 0),
        "histograms": (np.abs(rows), names),
        "large": (1000 * rows, labels),
        "numeric": (rows, rows[:, 0] - rows[:, 1]),
        "indices": (np.arange(N_ROWS)[:, None], labels),
        "kernel": (np.column_stack([np.arange(N_ROWS), rows @ rows.T]), labels),
        "gram": (rows @ rows.T, labels),
        "timed": (np.column_stack([rows, 1.7e9 + 1e6 * np.arange(N_ROWS)]), labels),
        "coded": (np.column_stack([np.where(rows > 3, np.nan, rows)[:, :2], labels]), labels),
        "wide": (rng.normal(size=(6, 8)), labels[:6]),
        "images": (rng.randint(256, size=(6, 16, 16, 3)).astype(np.uint8), labels[:6]),
        "audio": (rng.randint(-999, 999, (2, 1080)).astype(np.int16), labels),  # 12 frames each
    }[kind]


def as_input(X, kind):
    if kind == "named":
        return pd.DataFrame(X, columns=["age", "größe", "dose"])
    return list(X) if kind == "audio" else X


def output(model, X):
    """Return the finest output that the model has."""
    methods = ("predict_proba", "decision_function", "predict", "transform")
    return np.asarray(next(getattr(model, name) for name in methods if hasattr(model, name))(X))


def small(name, **params):
    model = getattr(r2mkl, name)()
    wanted = SMALL | NARROW | {"random_state": 0, "rate": RATE}
    own = {key: wanted[key] for key in wanted.keys() & model.get_params().keys()}
    return model.set_params(**own | params)


def usual_data(model):
    tags = get_tags(model).input_tags
    if tags.three_d_array:
        return "images"
    if not (tags.two_d_array or tags.one_d_array):
        return "audio"
    return "numeric" if is_regressor(model) else "table"


def _defaults():
    for name in r2mkl.__all__:
        kind = getattr(r2mkl, name)
        if isinstance(kind, type) and issubclass(kind, BaseEstimator) and name != "Views":
            yield name, (model := small(name), usual_data(model))


def _modes():
    rows, _ = data("table")
    gram, distances = rows @ rows.T, RBF().distances(rows, rows)
    groups = {"first": [0, 1], "second": ("dose",)}
    kernels = {"first": ["polynomial", RBF(0.5)], "second": Linear()}
    for label, name, kind, params in [
        ("weighted", "LinearSVMClassifier", "table", {"class_weight": {0: 2.0, 1: 1.0, 2: 1.0}}),
        ("stopped", "R2SVMClassifier", "table", {"early_stopping": True, "n_iter_no_change": 1}),
        ("scaled", "R2SVMClassifier", "large", {}),
        ("concatenated", "R2SVMClassifier", "binary", {"projection": "concatenate"}),
        ("joint", "DCNClassifier", "wide", {"tuning": "joint"}),
        ("stumps", "BoostingClassifier", "named", {"learner": "stump"}),
        ("constant", "BoostingClassifier", "indices", {"gamma": 1e-6}),
        ("budget", "BAHSICClassifier", "binary", {"max_features": 2}),
        ("chi2", "KernelSVMClassifier", "histograms", {"kernel": "chi2"}),
        ("laplace", "KernelSVMClassifier", "timed", {"kernel": "laplace", "multi_class": "ovr"}),
        ("sigmoid", "KernelSVMClassifier", "table", {"kernel": "sigmoid", "probability": True}),
        ("gram", "KernelSVMClassifier", "gram", {"kernel": "precomputed"}),
        ("stored", "KernelSVMClassifier", "indices", {"kernel": "precomputed", "store": gram}),
        ("groups", "MKLClassifier", "named", {"column_groups": groups, "kernel": kernels}),
        ("l1", "GMKLClassifier", "binary", {"family": Sum(), "regularizer": L1()}),
        ("l2", "GMKLClassifier", "binary", {"family": PolynomialOfSum(), "regularizer": L2()}),
        ("lp", "GMKLClassifier", "binary", {"family": Product(), "regularizer": Lp(1.5)}),
        ("elastic", "MKLClassifier", "binary", {"regularizer": ElasticNet(0.5)}),
        ("log_det", "GMKLRegressor", "numeric", {"regularizer": LogDet(), "sigma": 0.1}),
    ]:
        yield f"{name}-{label}", (small(name, **params), kind)
    stored = small("GMKLClassifier", kernel="precomputed_distance", store={"shape": distances})
    yield "GMKLClassifier-distances", (stored, "indices")


def _pipelines():
    for kind, names in {
        "named": ["Standardizer", "ZCAWhitener", "GMKLClassifier"],
        "images": ["PatchCoder", "Standardizer", "R2SVMClassifier"],
        "audio": ["MFCC", "ThresholdCoder", "LinearSVMClassifier"],
    }.items():
        pipeline = make_pipeline("passthrough", *map(small, names))
        if kind == "named":
            pipeline.set_output(transform="pandas")
        yield f"Pipeline-{kind}", (pipeline, kind)


def _runners_own():
    kernel = Layout(views={"K": list(range(N_ROWS + 1))}, kernels=["K"])
    table = Layout(["a", "b", "site"], {"v": [0], "w": [1]}, categories={2: "xyz"}, confounds=[2])
    yield "Views", (r2mkl.Views({"raw": [], "scaled": [r2mkl.Standardizer()]}), "table")
    yield "Model", (small("MKLClassifier"), "table")
    yield "MajorityClassifier", (MajorityClassifier(), "table")
    yield "MeanRegressor", (MeanRegressor(), "numeric")
    yield "RowCoordinates", (RowCoordinates(), "table")
    yield "ToDense", (ToDense(), "table")
    yield "KernelFeatures", (KernelFeatures(kernel), "kernel")
    steps = (
        CategoryEncoder(table),
        MeanImputer(),
        ConfoundRemover(table),
        ViewSelector(["w"], table),
    )
    yield "Pipeline-table", (make_pipeline(*steps), "coded")


EXAMPLES = dict([*_defaults(), *_modes(), *_pipelines(), *_runners_own()])


def fit(name):
    """Return a newly fitted example, and its input."""
    model, kind = EXAMPLES[name]
    X, y = data(kind)
    if name == "Model":
        return whole_model(clone(model).fit(X, y), X, y), X
    return clone(model).fit(as_input(X, kind), y), as_input(X, kind)


def whole_model(classifier, X, y):
    """What `r2mkl fit --probabilities` saves for a table with these columns."""
    calibrator = r2mkl.Calibrator().fit(classifier.decision_function(X), y)
    inputs = describe_columns(["age", "größe", "dose"], 3)
    return r2mkl.Model([MeanImputer().fit(X)], classifier, calibrator, inputs, {"n_train": len(y)})


fitted = cache(fit)


def save_missing(folder):
    for name, (_, kind) in EXAMPLES.items():
        if not (path := folder / f"{name}.r2mkl").exists():
            model, X = fitted(name)
            r2mkl.save_model(model, path)
            np.savez(path.with_suffix(".npz"), X=data(kind)[0], kind=kind, output=output(model, X))


def saved_case(path):
    """Return the input that was saved beside a model, and what the model then gave for it."""
    with np.load(path.with_suffix(".npz")) as case:
        return as_input(case["X"], case["kind"].item()), case["output"]


if __name__ == "__main__":
    save_missing(SAVED / f"v{format_version()}")
