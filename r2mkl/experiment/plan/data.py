"""A config's data set: loading it, and whether a pipeline starts as it needs."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import is_regressor
from sklearn.utils import get_tags

from r2mkl.core.errors import InputError
from r2mkl.core.progress import recorded
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.columns.checks import column_warnings
from r2mkl.experiment.cache.keys import digest, names_a_matrix
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.copies import find_copies
from r2mkl.features.registry import STEPS
from r2mkl.features.speech.frames import Frames
from r2mkl.rows.repeats import joined_groups

_log = logging.getLogger(__name__)

TABLE_STEPS = ("kernel_features", "one_hot", "impute", "remove_confounds")  # in their only order
FEATURE_STEPS = "patch_coding, hog, gist, bag_of_words or thumbnail"


@dataclass(frozen=True)
class Source:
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
    """

    name: str
    data: Dataset
    fingerprint: str
    warnings: Sequence[str] = ()
    grouped_by: str | None = None
    copies: Ints | None = None
    n_repeats: int = 0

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
            fingerprint=digest(data.X, data.y),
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


Loader: TypeAlias = Callable[[Config], Source]


def load_source(config: Config) -> Source:
    source, groups = config.source, config.evaluation.groups
    implied: dict[str, Any] = {"groups": groups} if groups else {}
    if "target" in source.keys:  # the config's own rows say what its labels are
        kinds = (config.classifier(name).target for name in config.classifiers)
        implied["target"] = "number" if all(is_regressor(kind()) for kind in kinds) else "classes"
    with recorded() as records:
        data = source.target(**(implied | source.params))
        for warning in column_warnings(data) if source.type == "table" else ():
            _log.warning("%s", warning)
    warnings = [each.getMessage() for each in records if each.levelno >= logging.WARNING]
    return Source.of(config, data, warnings)


def _default_groups(config: Config) -> str | None:
    """Name the subjects that a published set keeps together without being asked."""
    parameter = inspect.signature(config.source.target).parameters.get("groups")
    return parameter.default if parameter else None


def _kernel_files(config: Config) -> list[str]:
    stores = [written.get("store") for written in config.classifiers.values()]
    listed = [store.values() if isinstance(store, dict) else [store] for store in stores]
    return sorted({file for files in listed for file in files if names_a_matrix(file)})


def check_input(source: Source, steps: Sequence[Any]) -> None:
    """Images and audio need their own first step: classifiers take plain rows."""
    X = source.data.X
    rows_needed = "and a classifier needs rows of features"
    if isinstance(X, Frames):
        if not steps or type(steps[0]) is not STEPS["mfcc"]:
            raise InputError(
                f"{source.name} holds audio, {rows_needed}; start the pipeline with mfcc"
            )
    elif X.ndim > 2 and not (steps and get_tags(steps[0]).input_tags.three_d_array):
        raise InputError(
            f"{source.name} holds images, {rows_needed}; start the pipeline with {FEATURE_STEPS}"
        )


def check_table_steps(source: Source, steps: Sequence[Any]) -> None:
    """Anywhere but first and in order, these steps would find their columns gone or changed."""
    name_of = {STEPS[name]: name for name in TABLE_STEPS}
    leading = [name_of[kind] for kind in takewhile(name_of.__contains__, map(type, steps))]
    lacking = [step for step in source.needs if step not in leading]
    if source.needs and (lacking or leading != sorted(leading, key=TABLE_STEPS.index)):
        wanted = [step for step in TABLE_STEPS if step in (*source.needs, *leading)]
        order = "in that order and " * (len(wanted) > 1)
        raise InputError(
            f"{source.name} has {source.needs[(lacking or list(source.needs))[0]]}; start the "
            f"pipeline with {', '.join(wanted)}, {order}before any views"
        )
