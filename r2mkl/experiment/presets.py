"""The configs that `compare` and `fit` write, so that a user's own data needs none."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sklearn.base import is_regressor

from r2mkl.core.errors import InputError
from r2mkl.datasets.images.folder import files_under
from r2mkl.datasets.speech.audio import ALIGNMENT_SUFFIXES
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.config.paths import anchored
from r2mkl.experiment.config.python_objects import written_out
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.default_methods import (
    AUTO_MKL,
    Method,
    default_methods,
    default_pipeline,
    has_wide_views,
    n_training_rows,
    on_columns,
    on_row_coordinates,
)
from r2mkl.experiment.metrics import CLASS_METRICS
from r2mkl.experiment.plan.data import LoadedData, Loader, load_data
from r2mkl.features.speech.frames import Frames
from r2mkl.models.registry import CLASSIFIERS

_MOST_ROWS_FOR_FOLDS = 5000


@dataclass(frozen=True)
class OwnData:
    """A user's files: a config's `dataset` and `evaluation.groups`, and what they hold."""

    dataset: dict[str, Any]
    groups: str | None
    loaded: LoadedData
    loader: Loader = load_data

    @classmethod
    def read(cls, dataset: dict[str, Any], groups: str | None, loader: Loader = load_data) -> Self:
        """Read a `dataset` of the source `table`. A folder in its place holds images or audio."""
        is_folder = "path" in dataset and Path(dataset["path"]).is_dir()
        dataset = _folder_source(dataset) if is_folder else {"target": "auto"} | dataset
        loaded = loader(_config("data", dataset, {"majority": {}}, {"groups": groups}))
        dataset = anchored({"dataset": dataset}, Path.cwd())["dataset"]  # after any message
        if not is_folder:
            dataset["target"] = "number" if loaded.data.is_numeric else "classes"
        return cls(dataset=dataset, groups=groups, loaded=loaded, loader=loader)

    @cached_property
    def methods(self) -> dict[str, Method]:
        return default_methods(self.loaded)

    def load(self, config: Config) -> LoadedData:
        """Return the data, which is read again only if `config` has changed how."""
        is_same = (config.dataset, config.evaluation.groups) == (self.dataset, self.groups)
        return self.loaded if is_same else self.loader(config)

    def comparison(
        self, others: Mapping[str, Any] | None = None, permutations: int | None = None
    ) -> Config:
        """Compare the methods and `others`, each view alone, and MKL without each view."""
        data, methods = self.loaded.data, self.methods
        if isinstance(data.X, Frames):
            raise InputError("compare takes tables or images; for audio, write a config")
        figures = ["importances", "effects"] if AUTO_MKL in methods else []
        figures += ["kernel_weights"] if "mkl" in methods else []
        pipeline, added = default_pipeline(self.loaded), dict(others or {})
        if has_wide_views(self.loaded):
            pipeline.append("row_coordinates")
            methods = {
                name: on_row_coordinates(self.loaded, name, own) for name, own in methods.items()
            }
            added = {name: on_columns(own) for name, own in added.items()}
        evaluation: dict[str, Any] = {"repeats": 2, "folds": 5, "permutations": permutations}
        if "test" in self.dataset:
            evaluation["test_cohort"] = True
        return _config(
            "compare",
            self.dataset,
            methods | added,
            evaluation | self._validation(),
            description=f"Methods compared on {self.loaded.name}",
            pipeline=pipeline,
            figures=figures if data.is_numeric else [*figures, "confusion"],
            comparison=True,
        )

    def model(self, name: str | None) -> Config:
        """Tune the method `name` as the comparison does. Any other type has its defaults."""
        is_numeric, tuned = self.loaded.data.is_numeric, self.methods
        if name is None and AUTO_MKL not in tuned:
            raise InputError("name the method with --classifier; `r2mkl compare` helps to choose")
        name = name or AUTO_MKL
        if name not in tuned and "." not in name:
            others = [kind for kind in CLASSIFIERS.entries if kind not in tuned]
            suited = [kind for kind in others if is_regressor(CLASSIFIERS[kind]()) == is_numeric]
            if name not in suited:
                raise InputError(
                    f"no classifier {name!r} predicts {'numbers' if is_numeric else 'classes'}; "
                    f"choose from: {', '.join([*tuned, *suited])}, or one such as sklearn.SVC"
                )
        methods, pipeline = {name: tuned.get(name, {})}, default_pipeline(self.loaded)
        return _config("fit", self.dataset, methods, self._validation(), pipeline=pipeline)

    def _validation(self) -> dict[str, Any]:
        data = self.loaded.data
        is_small = n_training_rows(self.loaded) <= _MOST_ROWS_FOR_FOLDS
        how: dict[str, Any] = {"validation_folds": 3} if is_small else {"validation_size": 0.2}
        if data.stratified and not data.is_numeric:
            how["metrics"] = list(CLASS_METRICS)
        return how | {"groups": self.groups}


def _config(
    name: str,
    dataset: dict[str, Any],
    classifiers: dict[str, Any],
    evaluation: dict[str, Any],
    **others: Any,
) -> Config:
    sections = {"dataset": dataset, "classifiers": classifiers, "evaluation": evaluation}
    return validate(written_out({"name": name, **sections, **others}))


def _folder_source(dataset: dict[str, Any]) -> dict[str, Any]:
    folder = Path(dataset["path"])
    if dataset.keys() - {"source", "path", "label"} or dataset.get("label", "last") != "last":
        raise InputError(
            f"{folder} is a folder, so the options for columns and formats do not apply"
        )
    is_aligned = any(file.suffix.lower() in ALIGNMENT_SUFFIXES for file in files_under(folder))
    return {"source": "audio" if is_aligned else "images", "path": dataset["path"]}
