"""Whether a pipeline and a classifier can take the rows that a data set has."""

from collections.abc import Sequence
from itertools import takewhile
from math import prod
from typing import Any

from sklearn.utils import get_tags

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.experiment.config.components import Component
from r2mkl.experiment.config.estimator_types import is_built_in, type_name
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.data import TABLE_STEPS, LoadedData
from r2mkl.features.speech.frames import Frames

FEATURE_STEPS = "patch_coding, hog, gist, bag_of_words or thumbnail"
_FOR_CELLS = {"one_hot", "impute"}  # the steps that an estimator of raw tables can do without
TO_DENSE, _REDUCTION = "to_dense", "sklearn.TruncatedSVD"
_CHEAP_TO_WRITE_OUT = 5e7  # cells


def dense_if_needed(config: Config, classifier: Component, loaded: LoadedData) -> Config:
    """Start the pipeline with `to_dense` if it or the classifier needs that, and it is cheap."""
    if not loaded.is_sparse or prod(loaded.data.X.shape) > _CHEAP_TO_WRITE_OUT:
        return config
    chain = [component.build(seed=0) for component in (*config.steps, classifier)]
    if _first_to_refuse_sparse_rows(loaded, chain) is None:
        return config
    return config.model_copy(update={"pipeline": [{TO_DENSE: {}}, *config.pipeline]})


def check_input(loaded: LoadedData, steps: Sequence[Any]) -> None:
    """Images and audio need their own first step, and sparse rows need steps that take them."""
    X = loaded.data.X
    rows_needed = "and a classifier needs rows of features"
    if isinstance(X, Frames):
        if not steps or type_name(type(steps[0])) != "mfcc":
            raise InputError(
                f"{loaded.name} holds audio, {rows_needed}; start the pipeline with mfcc"
            )
    elif X.ndim > 2 and not (steps and get_tags(steps[0]).input_tags.three_d_array):
        raise InputError(
            f"{loaded.name} holds images, {rows_needed}; start the pipeline with {FEATURE_STEPS}"
        )
    if step := _first_to_refuse_sparse_rows(loaded, steps):
        raise InputError(
            f"{loaded.name} is sparse, and the step {step} needs dense rows; use scale_max_abs, "
            f"which keeps the zeros, or put {_REDUCTION} first"
        )


def check_classifier_input(loaded: LoadedData, steps: Sequence[Any], estimator: Any) -> None:
    """Without any step, the classifier itself must take the table's categories and gaps."""
    takes_table = capabilities_of(estimator).raw_tables and loaded.needs.keys() <= _FOR_CELLS
    if not (steps or takes_table):
        check_table_steps(loaded, [estimator])
    if kind := _first_to_refuse_sparse_rows(loaded, [*steps, estimator]):
        raise InputError(
            f"{loaded.name} is sparse, and the type {kind} needs dense rows; use one such as "
            f"linear, r2svm, rbf or elastic_net, or add the step {_REDUCTION}"
        )


def _first_to_refuse_sparse_rows(loaded: LoadedData, chain: Sequence[Any]) -> str | None:
    """Name its type. After a step from outside r2mkl, it is not known whether rows are sparse."""
    for estimator in chain if loaded.is_sparse else ():
        if not get_tags(estimator).input_tags.sparse:
            return type_name(type(estimator))
        if not is_built_in(type(estimator)) or type_name(type(estimator)) == TO_DENSE:
            break
    return None


def check_table_steps(loaded: LoadedData, steps: Sequence[Any]) -> None:
    """Anywhere but first and in order, these steps would find their columns gone or changed."""
    leading = list(takewhile(TABLE_STEPS.__contains__, (type_name(type(step)) for step in steps)))
    needs = dict(loaded.needs)
    if any(map(_takes_gaps, steps[len(leading) :][:1])):
        needs.pop("impute", None)
    lacking = [step for step in needs if step not in leading]
    if needs and (lacking or leading != sorted(leading, key=TABLE_STEPS.index)):
        wanted = [step for step in TABLE_STEPS if step in (*needs, *leading)]
        order = "in that order and " if len(wanted) > 1 else ""
        raise InputError(
            f"{loaded.name} has {needs[(lacking or list(needs))[0]]}; start the pipeline with "
            f"{', '.join(wanted)}, {order}before any views"
        )


def _takes_gaps(step: Any) -> bool:
    """Whether it is another library's and takes missing cells, as `KNNImputer` does."""
    return not is_built_in(type(step)) and get_tags(step).input_tags.allow_nan
