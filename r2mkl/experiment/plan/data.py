"""A config's data set: loading it, and what the planner needs to know of it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, prod
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from r2mkl.core.progress import recorded
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.leaks import column_warnings
from r2mkl.experiment.cache.keys import digest, names_a_matrix
from r2mkl.experiment.config.estimator_types import REGRESSOR_OF
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.copies import find_copies
from r2mkl.features.speech.frames import Frames
from r2mkl.models.scores import predicts_numbers
from r2mkl.rows.repeats import joined_groups

_log = logging.getLogger(__name__)

TABLE_STEPS = ("kernel_features", "one_hot", "impute", "remove_confounds")  # in their only order
_SPARSE_OVERHEAD = 2  # a stored value also has its index


@dataclass(frozen=True)
class LoadedData:
    """A loaded data set, whose `data.groups` keep both its subjects and its copies together.

    Attributes
    ----------
    warnings
        Those that were given while the data was read.
    grouped_by
        What the data set's own groups are, if they have a name.
    copies
        A number for each row that only its copies share; None if no split has to heed any.
    n_repeats
        How many rows equal an earlier one, be it as a copy or by nature.
    turns_dense
        Whether a pipeline writes out the zeros of its sparse rows, which then count in its costs.
    """

    name: str
    data: Dataset
    fingerprint: str
    warnings: Sequence[str] = ()
    grouped_by: str | None = None
    copies: Ints | None = None
    n_repeats: int = 0
    turns_dense: bool = False

    @classmethod
    def of(cls, config: Config, data: Dataset, warnings: Sequence[str] = ()) -> Self:
        """Prepare the rows of a config's data set, wherever they came from, for splitting."""
        grouped_by = config.evaluation.groups
        copies, n_repeats = find_copies(data, _kernel_files(config))
        if config.dataset.get("independent_rows") and not grouped_by:
            data, copies = replace(data, groups=None), None
        if copies is not None:
            data = replace(data, groups=joined_groups(data.groups, copies))
        if not config.dataset.get("independent_rows"):
            grouped_by = grouped_by or _default_groups(config)
        return cls(
            name=str(config.dataset.get("name", data.name or config.source.type)),
            data=data,
            fingerprint=digest(vars(data.X) if isinstance(data.X, Frames) else data.X, data.y),
            warnings=warnings,
            grouped_by=grouped_by,
            copies=copies,
            n_repeats=n_repeats,
        )

    def relabelled(self, y: Array) -> Self:
        return replace(self, data=replace(self.data, y=y), fingerprint=digest(self.fingerprint, y))

    @property
    def n_copies(self) -> int:
        """How many rows a split keeps with an earlier copy of them."""
        if self.copies is None or isinstance(self.data.X, Frames):
            return 0 if self.copies is None else self.n_repeats
        return len(self.copies) - len(np.unique(self.copies))

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.data.X)

    @cached_property
    def nbytes(self) -> float:
        """The memory that the data set's rows take."""
        return self.bytes_of(self.data.X.shape) if self.is_sparse else self.data.X.nbytes

    def as_dense(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of a dense array that is as large as these rows in `shape`."""
        X: Any = self.data.X
        if not self.is_sparse or self.turns_dense or shape[1] != X.shape[1]:
            return shape
        return shape[0], max(ceil(_SPARSE_OVERHEAD * X.nnz / X.shape[0]), 1)

    def bytes_of(self, shape: tuple[int, ...]) -> float:
        """Return the memory that features of some shape take. Those of media are float32."""
        X = self.data.X
        is_double = not isinstance(X, Frames) and X.ndim == 2 and X.dtype != np.float32
        return (8.0 if is_double else 4.0) * prod(self.as_dense(shape))

    @cached_property
    def needs(self) -> dict[str, str]:
        """The steps that a table cannot do without, each with what it has that calls for it."""
        X, layout = self.data.X, self.data.layout
        has_gaps = isinstance(X, np.ndarray) and X.ndim == 2 and bool(np.isnan(X.min()))
        found = {
            "kernel_features": (layout.kernels, "a precomputed kernel"),
            "one_hot": (layout.categories, "categorical columns"),
            "impute": (has_gaps, "missing cells"),
            "remove_confounds": (layout.confounds, "confounds"),
        }
        return {step: what for step, (is_there, what) in found.items() if is_there}


Loader: TypeAlias = Callable[[Config], LoadedData]


def load_data(config: Config) -> LoadedData:
    source, groups = config.source, config.evaluation.groups
    implied: dict[str, Any] = {"groups": groups} if groups else {}
    if "target" in source.keys:  # the config's own rows say what its labels are
        implied["target"] = _target(config)
    with recorded() as records:
        data = source.target(**(implied | source.params))
        has_cells = source.type == "table" and not sparse.issparse(data.X)
        for warning in column_warnings(data) if has_cells else ():
            _log.warning("%s", warning)
    warnings = [each.getMessage() for each in records if each.levelno >= logging.WARNING]
    return LoadedData.of(config, data, warnings)


def _target(config: Config) -> str:
    classifiers = [config.classifier(name) for name in config.classifiers]
    if not (fixed := [each for each in classifiers if each.type not in REGRESSOR_OF]):
        return "auto"
    return "number" if all(predicts_numbers(each.build(seed=0)) for each in fixed) else "classes"


def _default_groups(config: Config) -> str | None:
    """Name the subjects that a published set keeps together without being asked."""
    return config.source.defaults.get("groups")


def _kernel_files(config: Config) -> list[str]:
    stores = [written.get("store") for written in config.classifiers.values()]
    listed = [store.values() if isinstance(store, dict) else [store] for store in stores]
    return sorted({str(file) for files in listed for file in files if names_a_matrix(file)})
