"""The configs that `compare` and `fit` write, so that a user's own data needs none."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, Self, TypeAlias

from sklearn.base import is_regressor

from r2mkl.core.errors import InputError
from r2mkl.datasets.images.folder import files_under
from r2mkl.datasets.speech.audio import ALIGNMENT_SUFFIXES
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.config.paths import anchored
from r2mkl.experiment.config.schema import BRANCHING, Config
from r2mkl.experiment.plan.data import TABLE_STEPS, Source, load_source
from r2mkl.features.speech.frames import Frames
from r2mkl.models.registry import CLASSIFIERS

Row: TypeAlias = dict[str, Any]

_MOST_RBF_COLUMNS = 300  # beyond, a column's kernel is linear, which costs a sixteenth
_SEPARABLE = 10  # columns for each row
_MOST_ROWS_FOR_FOLDS = 5000
_IMAGE_CODES, _AUDIO_CODES = 200, 500


@dataclass(frozen=True)
class OwnData:
    """A user's files: a config's `dataset` and `evaluation.groups`, and what they hold."""

    dataset: dict[str, Any]
    groups: str | None
    source: Source

    @classmethod
    def read(cls, dataset: dict[str, Any], groups: str | None) -> Self:
        """`dataset` is for the source `table`. A folder in its place holds images or audio."""
        is_folder = "path" in dataset and Path(dataset["path"]).is_dir()
        dataset = _folder_source(dataset) if is_folder else {"target": "auto"} | dataset
        dataset = anchored({"dataset": dataset}, Path.cwd())["dataset"]
        source = load_source(_config("data", dataset, {"majority": {}}, {"groups": groups}))
        if not is_folder:
            dataset["target"] = "number" if source.data.is_numeric else "classes"
        return cls(dataset, groups, source)

    def load(self, config: Config) -> Source:
        """Read the files again only if `config` has changed how."""
        is_same = (config.dataset, config.evaluation.groups) == (self.dataset, self.groups)
        return self.source if is_same else load_source(config)

    def comparison(self) -> Config:
        """Compare the methods, each view alone, and MKL without each view, on the same folds."""
        data, rows = self.source.data, _methods(self.source)
        if isinstance(data.X, Frames):
            raise InputError("compare takes tables or images; for audio, write a config")
        if len(views := data.layout.views) > 1:
            for view, own in views.items():
                alone = _on_kernel(rows, len(own)) if view in data.layout.kernels else rows["rbf"]
                rows[f"only_{view}"] = alone | {"views": [view]}
            rows |= {f"mkl_without_{view}": rows["mkl"] | {"without": [view]} for view in views}
        return _config(
            "compare",
            self.dataset,
            rows,
            {"repeats": 2, "folds": 5} | self._validation(),
            description=f"Methods compared on {self.source.name}",
            pipeline=_pipeline(self.source),
            figures=["kernel_weights"] if data.is_numeric else ["kernel_weights", "confusion"],
            comparison=True,
        )

    def model(self, name: str) -> Config:
        """Tune the row `name` as the comparison does. Any other type has its defaults."""
        data = self.source.data
        tuned = (
            _methods(self.source) if isinstance(data.X, Frames) else self.comparison().classifiers
        )
        others = [kind for kind in CLASSIFIERS.entries if kind not in tuned]
        suited = [kind for kind in others if is_regressor(CLASSIFIERS[kind]()) == data.is_numeric]
        rows: dict[str, Row] = tuned | {kind: {} for kind in suited}
        if name not in rows:
            labels = "numbers" if data.is_numeric else "classes"
            raise InputError(
                f"no classifier {name!r} predicts {labels}; choose from: {', '.join(rows)}"
            )
        pipeline = _pipeline(self.source)
        return _config(
            "fit", self.dataset, {name: rows[name]}, self._validation(), pipeline=pipeline
        )

    def _validation(self) -> dict[str, Any]:
        data = self.source.data
        is_small = len(data.y) <= _MOST_ROWS_FOR_FOLDS
        how: dict[str, Any] = {"validation_folds": 3} if is_small else {"validation_size": 0.2}
        if data.stratified and not data.is_numeric:
            how["metrics"] = ["balanced_accuracy", "accuracy", "auc", "f1"]
        return how | {"groups": self.groups}


def _config(
    name: str, dataset: Row, classifiers: dict[str, Row], evaluation: Row, **others: Any
) -> Config:
    sections = {"dataset": dataset, "classifiers": classifiers, "evaluation": evaluation}
    return validate({"name": name, **sections, **others})


def _folder_source(dataset: dict[str, Any]) -> dict[str, Any]:
    folder = Path(dataset["path"])
    if dataset.keys() - {"source", "path", "label"} or dataset.get("label", "last") != "last":
        raise InputError(
            f"{folder} is a folder, so the options for columns and formats do not apply"
        )
    is_aligned = any(file.suffix.lower() in ALIGNMENT_SUFFIXES for file in files_under(folder))
    return {"source": "audio" if is_aligned else "images", "path": dataset["path"]}


def _pipeline(source: Source) -> list[Any]:
    X, layout = source.data.X, source.data.layout
    if isinstance(X, Frames):
        return ["mfcc", {"threshold_coding": {"n_codes": _AUDIO_CODES}}, "standardize"]
    if X.ndim > 2:
        stride = max(1, min(X.shape[1:3]) // 32)
        return [{"patch_coding": {"n_codes": _IMAGE_CODES, "stride": stride}}, "standardize"]
    # Always impute: next year's rows may have the gaps that these do not.
    steps = [step for step in TABLE_STEPS if step in source.needs or step == "impute"]
    if not layout.kernels:
        return [*steps, "standardize"]
    scaled = {view: [] if view in layout.kernels else ["standardize"] for view in layout.views}
    return [*steps, {BRANCHING: scaled}]


def _methods(source: Source) -> dict[str, Row]:
    rows = _regressors(source) if source.data.is_numeric else _classifiers(source)
    if source.data.layout.kernel_groups:
        rows["gmkl_by_column"] = _untuned(rows["gmkl"]) | {"kernel_per": "column", "gamma": "auto"}
    return rows


def _classifiers(source: Source) -> dict[str, Row]:
    shared = {"class_weight": "balanced"} if source.data.stratified else {}
    # Among many columns all rows are about equally far apart, and only a wide kernel sees a trend.
    widths, layer = {"width": _tune(1, 10)}, _linear_grid(_width(source))
    if _width(source) > _SEPARABLE * len(source.data.y):
        layer = _untuned(layer)  # C then hardly matters, and these trials are the slowest
    kernels = _kernels(source) | shared | {"share_weights": True}
    return {
        "majority": {"type": "majority"},
        "linear": {"type": "linear"} | _linear_grid(_width(source)) | shared,
        "rbf": {"type": "rbf", "C": _tune(1, 0.3, 3, 10, 100), "gamma": "auto"} | widths | shared,
        "r2svm": {"type": "r2svm", "n_layers": _tune(2, 3, 5)} | layer | shared,
        "mkl": {"type": "mkl", "C": _tune(1, 0.3, 10), "sigma": 1} | _normalized(kernels),
        "gmkl": {"type": "gmkl", "C": 3, "sigma": _tune(3, 30)} | _for_product(kernels),
        "mean_kernel": {"type": "mkl", "C": _tune(3, 1, 30)} | _uniform(kernels),
    }


def _regressors(source: Source) -> dict[str, Row]:
    shared = {"type": "mkl_regressor", "standardize_target": True}
    kernels, one_kernel = shared | _kernels(source), _uniform(shared) | {"kernel_per": "all"}
    product = _for_product(kernels) | {"type": "gmkl_regressor"}
    return {
        "mean": {"type": "mean"},
        "linear": one_kernel | {"kernel": "linear", "C": _tune(1, 0.1, 10)},
        "rbf": one_kernel | {"C": _tune(1, 0.3, 10), "widths": _tune(1, 10)},
        "mkl": _normalized(kernels) | {"C": _tune(1, 0.3, 3), "sigma": 10},
        "gmkl": product | {"C": _tune(1, 10), "sigma": _tune(10, 100)},
        "mean_kernel": _uniform(kernels) | {"C": _tune(1, 0.3, 10)},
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


def _on_kernel(rows: dict[str, Row], width: int) -> Row:
    """A linear model on a precomputed kernel's features is a machine on that kernel."""
    linear = rows["linear"]
    return linear | _linear_grid(width) if linear["type"] == "linear" else linear


def _normalized(row: Row) -> Row:
    return row | {"normalize": True}


def _uniform(row: Row) -> Row:
    return _normalized(row) | {"method": "uniform"}


def _for_product(row: Row) -> Row:
    return {key: value for key, value in row.items() if key != "kernel"}


def _untuned(row: Row) -> Row:
    return {key: own["tune"][0] if isinstance(own, dict) else own for key, own in row.items()}


def _linear_grid(width: int) -> Row:
    """A standardised row's squared length is its width, so C matters in units of 1 / width."""
    return {"C": _tune(*(float(f"{scale / width:.1g}") for scale in (1, 0.1, 10)))}


def _width(source: Source) -> int:
    X = source.data.X
    if isinstance(X, Frames):
        return 2 * _AUDIO_CODES
    return 8 * _IMAGE_CODES if X.ndim > 2 else prod(X.shape[1:])


def _tune(*values: float) -> dict[str, list[float]]:
    """List values to tune over, of which the first wins a tie."""
    return {"tune": list(values)}
