"""The configs that `compare` and `fit` write, so that a user's own data needs none."""

from math import prod
from typing import Any, TypeAlias

from r2mkl.core.errors import InputError, unknown
from r2mkl.experiment.components import CLASSIFIERS
from r2mkl.experiment.config import BRANCHING, Config, validate
from r2mkl.experiment.features import Source
from r2mkl.features.frames import Frames

Row: TypeAlias = dict[str, Any]

_MOST_RBF_COLUMNS = 300  # beyond, a column's kernel is linear, which costs a sixteenth
_MOST_ROWS_FOR_FOLDS = 5000
_IMAGE_CODES, _AUDIO_CODES = 200, 500


def comparison_config(dataset: dict[str, Any], groups: str | None, source: Source) -> Config:
    """Compare the methods, each view alone, and MKL without each view, on the same folds."""
    data, layout = source.data, source.data.layout
    rows = _methods(source)
    if len(layout.views) > 1:
        for view in layout.views:
            is_kernel = view in layout.kernels
            alone = rows["rbf"] | {"views": [view]} | ({"kernel": "linear"} if is_kernel else {})
            rows[f"only {view}"] = alone | (_linear_grid(source) if is_kernel else {})
        for view in layout.views:
            rows[f"mkl without {view}"] = _without(rows["mkl"], view)
    figures = ["kernel_weights"] + ["confusion"] * (not data.is_numeric)
    evaluation = {"repeats": 2, "folds": 5, "groups": groups} | _validation(source)
    described = {"description": f"Methods compared on {source.name}", "comparison": True}
    sections = {"classifiers": rows, "evaluation": evaluation, "figures": figures}
    return validate(_base("compare", dataset, source) | described | sections)


def model_config(dataset: dict[str, Any], groups: str | None, source: Source, name: str) -> Config:
    """Tune the classifier `name` as `compare` does; any other type has its defaults."""
    rows = {kind: {"type": kind} for kind in CLASSIFIERS.entries} | _methods(source)
    if name not in rows:
        raise InputError(unknown("classifier", name, rows))
    evaluation = {"groups": groups} | _validation(source)
    sections = {"classifiers": {name: rows[name]}, "evaluation": evaluation}
    return validate(_base("fit", dataset, source) | sections)


def _base(name: str, dataset: dict[str, Any], source: Source) -> dict[str, Any]:
    return {"name": name, "dataset": dataset, "pipeline": _pipeline(source)}


def _pipeline(source: Source) -> list[Any]:
    X, layout = source.data.X, source.data.layout
    if isinstance(X, Frames):
        return ["mfcc", {"threshold_coding": {"n_codes": _AUDIO_CODES}}, "standardize"]
    if X.ndim > 2:
        stride = max(1, min(X.shape[1:3]) // 32)
        return [{"patch_coding": {"n_codes": _IMAGE_CODES, "stride": stride}}, "standardize"]
    # Always impute: next year's rows may have the gaps that these do not.
    order = ["kernel_features", "one_hot", "impute", "remove_confounds"]
    steps = [step for step in order if step in source.needs or step == "impute"]
    if not layout.kernels:
        return [*steps, "standardize"]
    scaled = {view: [] if view in layout.kernels else ["standardize"] for view in layout.views}
    return [*steps, {BRANCHING: scaled}]


def _validation(source: Source) -> dict[str, Any]:
    data = source.data
    metrics = ["r2", "mae"] if data.is_numeric else ["balanced_accuracy", "accuracy", "auc", "f1"]
    is_small = len(data.y) <= _MOST_ROWS_FOR_FOLDS
    how = {"validation_folds": 3} if is_small else {"validation_size": 0.2}
    return how | {"metrics": metrics if data.stratified else ["accuracy"]}


def _methods(source: Source) -> dict[str, Row]:
    rows = _regressors(source) if source.data.is_numeric else _classifiers(source)
    if source.data.layout.kernel_groups:
        rows["gmkl by column"] = _untuned(rows["gmkl"]) | {"kernel_per": "column", "kernel": "rbf"}
        rows["gmkl by column"] |= {"gamma": "auto"}
    return rows


def _classifiers(source: Source) -> dict[str, Row]:
    shared = {"class_weight": "balanced"} if source.data.stratified else {}
    kernels = _kernels(source) | shared | {"share_weights": True}
    return {
        "majority": {"type": "majority"},
        "linear": {"type": "linear"} | _linear_grid(source) | shared,
        "rbf": {"type": "rbf", "C": _tune(1, 0.3, 3, 10, 100), "gamma": "auto"} | shared,
        "r2svm": {"type": "r2svm", "n_layers": _tune(2, 4, 8)} | _linear_grid(source) | shared,
        "mkl": {"type": "mkl", "C": _tune(1, 0.3, 10), "sigma": 1} | _normalized(kernels),
        "gmkl": {"type": "gmkl", "C": 3, "sigma": _tune(3, 30)} | _for_product(kernels),
        "mean kernel": {"type": "mkl", "C": _tune(3, 1, 30)} | _uniform(kernels),
    }


def _regressors(source: Source) -> dict[str, Row]:
    shared = {"type": "mkl_regressor", "standardize_target": True}
    kernels, one_kernel = shared | _kernels(source), _uniform(shared) | {"kernel_per": "all"}
    product = _for_product(kernels) | {"type": "gmkl_regressor"}
    return {
        "mean": {"type": "mean"},
        "linear": one_kernel | {"kernel": "linear", "C": _tune(1, 0.1, 10)},
        "rbf": one_kernel | {"C": _tune(1, 0.3, 10)},
        "mkl": _normalized(kernels) | {"C": _tune(1, 0.3, 3), "sigma": 10},
        "gmkl": product | {"C": _tune(1, 10), "sigma": _tune(10, 100)},
        "mean kernel": _uniform(kernels) | {"C": _tune(1, 0.3, 10)},
    }


def _kernels(source: Source) -> Row:
    """An RBF kernel for each view or group, or else each column. A precomputed one is itself."""
    layout = source.data.layout
    if layout.kernels:
        kinds = {
            name: "linear" if name in layout.kernels else "rbf" for name in layout.kernel_groups
        }
        return {"kernel": kinds, "gamma": "mean"}
    if layout.kernel_groups:
        return {"gamma": "mean"}
    return {"kernel": "linear"} if _width(source) > _MOST_RBF_COLUMNS else {}


def _normalized(row: Row) -> Row:
    return row | {"normalize": True}


def _uniform(row: Row) -> Row:
    return _normalized(row) | {"method": "uniform"}


def _for_product(row: Row) -> Row:
    return {key: value for key, value in row.items() if key != "kernel"}


def _without(row: Row, view: str) -> Row:
    return row | {"without": [view]}


def _untuned(row: Row) -> Row:
    return {key: own["tune"][0] if isinstance(own, dict) else own for key, own in row.items()}


def _linear_grid(source: Source) -> Row:
    """A standardised row's squared length is its width, so C matters in units of 1 / width."""
    return {"C": _tune(*(float(f"{scale / _width(source):.1g}") for scale in (1, 0.1, 10)))}


def _width(source: Source) -> int:
    X = source.data.X
    if isinstance(X, Frames):
        return 2 * _AUDIO_CODES
    return 8 * _IMAGE_CODES if X.ndim > 2 else prod(X.shape[1:])


def _tune(*values: float) -> dict[str, list[float]]:
    """The first wins a tie."""
    return {"tune": list(values)}
