"""The methods of `compare`, their grids and their pipeline, as they suit a data set's size."""

from collections.abc import Mapping
from math import log, prod, sqrt
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.types import Array
from r2mkl.experiment.config.estimator_types import REGRESSOR_OF
from r2mkl.experiment.config.schema import BRANCHING, NO_STEPS
from r2mkl.experiment.plan.data import TABLE_STEPS, LoadedData
from r2mkl.features.speech.frames import Frames

Method: TypeAlias = dict[str, Any]  # an entry of a config's `classifiers`

AUTO_MKL = "auto_mkl"
_MOST_RBF_COLUMNS = 300  # beyond, a column's kernel is linear, which costs a sixteenth
_MOST_TUNED_NET_COLUMNS = 5000
_MOST_TREE_COLUMNS, _SCREENED_COLUMNS = 1000, 200
_BALANCED = 2  # the largest ratio of class sizes at which weights hardly move a boundary
_EUCLIDEAN = ("majority", "mean", "linear", "rbf", "mkl", "gmkl", "mean_kernel")
_SEPARABLE = 10  # columns for each row
_IMAGE_CODES, _AUDIO_CODES = 200, 500


def default_pipeline(loaded: LoadedData) -> list[Any]:
    X, layout = loaded.data.X, loaded.data.layout
    if isinstance(X, Frames):
        return ["mfcc", {"threshold_coding": {"n_codes": _AUDIO_CODES}}, "standardize"]
    if loaded.is_sparse:
        return ["scale_max_abs"]
    if X.ndim > 2:
        stride = max(1, min(X.shape[1:3]) // 32)
        return [{"patch_coding": {"n_codes": _IMAGE_CODES, "stride": stride}}, "standardize"]
    # Always impute: next year's rows may have the gaps that these do not.
    steps = [step for step in TABLE_STEPS if step in loaded.needs or step == "impute"]
    if not layout.kernels:
        return [*steps, "standardize"]
    scaled = {view: [] if view in layout.kernels else ["standardize"] for view in layout.views}
    return [*steps, {BRANCHING: scaled}]


def default_methods(loaded: LoadedData) -> dict[str, Method]:
    """Return the methods by name: on all columns, on each view alone, and without each view."""
    if loaded.is_sparse:
        return _on_sparse_rows(loaded)
    methods = _regressors(loaded) if loaded.data.is_numeric else _classifiers(loaded)
    if loaded.data.layout.kernel_groups:
        by_column = {"kernel_per": "column", "gamma": "auto"}
        methods["gmkl_by_column"] = _untuned(methods["gmkl"]) | by_column
    methods |= _auto_mkl(loaded) | _usual_rivals(loaded)
    return methods | _by_view(loaded, methods)


def has_wide_views(loaded: LoadedData) -> bool:
    """Whether most methods would spend their time on the same inner products, fit after fit."""
    layout = loaded.data.layout
    has_plain_views = len(layout.views) > 1 and not (layout.groups or layout.kernels)
    return has_plain_views and _width(loaded) > _SEPARABLE * n_training_rows(loaded)


def on_row_coordinates(loaded: LoadedData, name: str, method: Method) -> Method:
    """Restate a default method so that it scores the same after the step `row_coordinates`."""
    if name not in _EUCLIDEAN and not {"views", "without"} & method.keys():
        return on_columns(method)
    layout = loaded.data.layout
    columns = layout.columns_of(method.get("views", list(layout.views))).tolist()
    is_narrow = len(columns) < n_training_rows(loaded) / 2  # so that no fold replaces them
    if method.get("gamma") != "auto" or is_narrow:
        return method
    return method | {"gamma": 1 / sum(len(layout.categories.get(n, [n])) for n in columns)}


def on_columns(method: Any) -> Method:
    """Give a method, or an estimator object, the columns from before `row_coordinates`."""
    return {"after": "standardize", **(method if isinstance(method, Mapping) else {"type": method})}


def n_training_rows(loaded: LoadedData) -> int:
    """Count the rows without a test cohort's, which must not decide how the methods are set."""
    return len(_training_labels(loaded))


def _training_labels(loaded: LoadedData) -> Array:
    y, is_test = loaded.data.y, loaded.data.is_test
    return y if is_test is None else y[~is_test]


def _classifiers(loaded: LoadedData) -> dict[str, Method]:
    balanced, linear = _class_weights(loaded), _linear_grid(_width(loaded))
    # Among many columns all rows are about equally far apart, and only a wide kernel sees a trend.
    rbf = {"C": _tune(1, 0.3, 3, 10, 100), "gamma": "auto", "width": _tune(1, 10)}
    # Where any labels can be separated C hardly matters, and R2SVM's trials are the slowest.
    layer = _untuned(linear) if _width(loaded) > _SEPARABLE * n_training_rows(loaded) else linear
    kernels = _kernels(loaded) | balanced | {"share_weights": True}
    return {
        "majority": {"type": "majority"},
        "linear": {"type": "linear"} | linear | balanced,
        "rbf": {"type": "rbf"} | rbf | balanced,
        "r2svm": {"type": "r2svm", "n_layers": _tune(2, 3, 5)} | layer | balanced,
        "mkl": {"type": "mkl", "C": _tune(1, 0.3, 10), "sigma": 1} | _normalized(kernels),
        "gmkl": {"type": "gmkl", "C": 3, "sigma": _tune(3, 30)} | _for_product(kernels),
        "mean_kernel": {"type": "mkl", "C": _tune(3, 1, 30)} | _uniform(kernels),
    }


def _regressors(loaded: LoadedData) -> dict[str, Method]:
    shared = {"type": "mkl_regressor", "standardize_target": True}
    kernels = shared | _kernels(loaded)
    one_kernel = _uniform(shared) | {"kernel_per": "all", "gamma": "auto"}
    product = _for_product(kernels) | {"type": "gmkl_regressor"}
    return {
        "mean": {"type": "mean"},
        "linear": one_kernel | {"kernel": "linear", "C": _tune(1, 0.1, 10)},
        "rbf": one_kernel | {"C": _tune(1, 0.3, 10), "widths": _tune(1, 10)},
        "mkl": _normalized(kernels) | {"C": _tune(1, 0.3, 3), "sigma": 10},
        "gmkl": product | {"C": _tune(1, 10), "sigma": _tune(10, 100)},
        "mean_kernel": _uniform(kernels) | {"C": _tune(1, 0.3, 10)},
    }


def _auto_mkl(loaded: LoadedData) -> dict[str, Method]:
    """Give AutoMKL a table's columns as they were read, unless kernels or confounds need steps."""
    X, layout = loaded.data.X, loaded.data.layout
    if isinstance(X, Frames) or X.ndim > 2:
        return {}
    raw = {} if layout.kernels or layout.confounds else {"after": NO_STEPS}
    return {AUTO_MKL: {"type": AUTO_MKL} | raw | _class_weights(loaded)}


def _usual_rivals(loaded: LoadedData) -> dict[str, Method]:
    """Return the methods that reviewers ask for. Their types follow the labels."""
    return {
        "elastic_net": _elastic_net(loaded),
        "random_forest": _forest(loaded),
        "gradient_boosting": _boosting(loaded),
    }


def _elastic_net(loaded: LoadedData) -> Method:
    """Among very many columns, take the penalty that theory gives, which keeps noise out."""
    method, width = {"type": "elastic_net"} | _class_weights(loaded), _width(loaded)
    if width <= _MOST_TUNED_NET_COLUMNS:
        return method | {"alpha": _tune(0.01, 0.1, 0.001)}
    return method | {"alpha": float(f"{sqrt(log(width) / n_training_rows(loaded)) / 2:.1g}")}


def _forest(loaded: LoadedData) -> Method:
    method: Method = {"type": "random_forest"}
    width = _width(loaded)
    if _class_weights(loaded):
        method["class_weight"] = "balanced_subsample"
    if loaded.data.is_numeric:
        method["max_features"] = "sqrt" if width > _MOST_RBF_COLUMNS else 0.33
    if width > _MOST_TREE_COLUMNS and not loaded.is_sparse:
        return _screened(loaded, method)
    if loaded.is_sparse and loaded.data.X.shape[1] > width * len(loaded.data.y):
        # Most columns are empty, and each node of each tree would search through them.
        return _after_steps(loaded, [], method) | {"model__min_samples_leaf": _tune(1, 5)}
    return method | {"min_samples_leaf": _tune(1, 5)}


def _boosting(loaded: LoadedData) -> Method:
    """Tune boosting unless its work, which goes with columns times classes, would be great.

    Class weights make its binning 20 times as slow, so only unequal classes get them.
    """
    method: Method = {"type": "gradient_boosting", "max_bins": 32, "min_samples_leaf": 5}
    width, work_per_column = _width(loaded), max(len(loaded.data.classes), 1)
    if (weights := _class_weights(loaded)) and _imbalance(loaded) > _BALANCED:
        method, work_per_column = method | weights, work_per_column + 20
    if width * work_per_column <= _MOST_TREE_COLUMNS:
        return method | {"max_depth": _tune(2, 6)}
    method |= {"max_depth": 3, "max_iter": 30, "learning_rate": 0.3}
    return _screened(loaded, method) if width > _SCREENED_COLUMNS else method


def _screened(loaded: LoadedData, method: Method) -> Method:
    """Give a method only the columns that do best in an F-test on each fit's training rows."""
    test = "sklearn.f_regression" if loaded.data.is_numeric else "sklearn.f_classif"
    best = {"type": "sklearn.SelectKBest", "score_func": test, "k": _SCREENED_COLUMNS}
    return _after_steps(loaded, [["best", best]], method)


def _after_steps(loaded: LoadedData, steps: list[Any], method: Method) -> Method:
    """Put a method in a pipeline that drops the constant columns, and then has these `steps`."""
    if loaded.data.is_numeric:
        method = method | {"type": REGRESSOR_OF[method["type"]]}
    varying = ["varying", {"type": "sklearn.VarianceThreshold"}]
    return {"type": "sklearn.Pipeline", "steps": [varying, *steps, ["model", method]]}


def _imbalance(loaded: LoadedData) -> float:
    """Return the size of the largest class among the training rows, over that of the smallest."""
    counts = np.unique(_training_labels(loaded), return_counts=True)[1]
    return float(counts.max() / counts.min())


def _on_sparse_rows(loaded: LoadedData) -> dict[str, Method]:
    """Return the methods that keep the zeros."""
    rivals = _usual_rivals(loaded)
    del rivals["gradient_boosting"]
    if loaded.data.is_numeric:
        rbf: Method = {"type": "rbf_regressor", "width": _tune(1, 10)}
        return {"mean": {"type": "mean"}, "rbf": rbf, **rivals}
    own = _classifiers(loaded)
    own["rbf"]["gamma"] = "scale"  # the columns are not standardised
    return {name: own[name] for name in ("majority", "linear", "rbf", "r2svm")} | rivals


def _by_view(loaded: LoadedData, methods: dict[str, Method]) -> dict[str, Method]:
    views, kernels = loaded.data.layout.views, loaded.data.layout.kernels
    if len(views) < 2:
        return {}
    alone = {}
    for view, columns in views.items():
        method = _on_kernel(methods["linear"], len(columns)) if view in kernels else methods["rbf"]
        alone[f"only_{view}"] = method | {"views": [view]}
    return alone | {f"mkl_without_{view}": methods["mkl"] | {"without": [view]} for view in views}


def _class_weights(loaded: LoadedData) -> Method:
    is_balanced = loaded.data.stratified and not loaded.data.is_numeric
    return {"class_weight": "balanced"} if is_balanced else {}


def _kernels(loaded: LoadedData) -> Method:
    """Ask for an RBF kernel for each view or group, or else each column; a given one is itself."""
    layout = loaded.data.layout
    if layout.kernels:
        kinds = {
            name: "linear" if name in layout.kernels else "rbf" for name in layout.kernel_groups
        }
        return {"kernel": kinds, "gamma": "mean"}
    if layout.kernel_groups:
        return {"gamma": "mean"}
    if _width(loaded) > _MOST_RBF_COLUMNS:
        return {"kernel": "linear", "gamma": "auto"}
    return {"gamma": "auto"}


def _on_kernel(linear: Method, width: int) -> Method:
    """Fit the linear model to a given kernel's features, which is a machine on that kernel."""
    return linear | _linear_grid(width) if linear["type"] == "linear" else linear


def _normalized(method: Method) -> Method:
    return method | {"normalize": True}


def _uniform(method: Method) -> Method:
    return _normalized(method) | {"method": "uniform"}


def _for_product(method: Method) -> Method:
    return {key: value for key, value in method.items() if key != "kernel"}


def _untuned(method: Method) -> Method:
    return {key: own["tune"][0] if isinstance(own, dict) else own for key, own in method.items()}


def _linear_grid(width: int) -> Method:
    """Tune C in units of 1 / width, since a standardised row's squared length is its width."""
    return {"C": _tune(*(float(f"{scale / width:.1g}") for scale in (1, 0.1, 10)))}


def _width(loaded: LoadedData) -> int:
    """Count the features of a row, or of a sparse row those that are not zero."""
    X = loaded.data.X
    if isinstance(X, Frames):
        return 2 * _AUDIO_CODES
    if loaded.is_sparse:
        return max(loaded.as_dense(X.shape)[1] // 2, 1)
    return 8 * _IMAGE_CODES if X.ndim > 2 else prod(X.shape[1:])


def _tune(*values: float) -> dict[str, list[float]]:
    """List values to tune over, of which the first wins a tie."""
    return {"tune": list(values)}
