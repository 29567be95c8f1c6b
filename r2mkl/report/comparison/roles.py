"""What each classifier of a comparison is there for, as its config says."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from r2mkl.experiment.config.schema import BRANCHING
from r2mkl.experiment.results.files import Results

_BASELINES = ("majority", "mean")


class Role(StrEnum):
    BASELINE = "baseline"
    METHOD = "method"
    SINGLE = "single view"
    DROPPED = "view dropped"


@dataclass(frozen=True)
class ComparedModel:
    """A classifier of a comparison, and its role there.

    `view` is the one that it has alone, or that it lacks and the classifier `whole` has. A method
    `combines` if it gets several views.
    """

    name: str
    role: Role
    view: str = ""
    whole: str = ""
    combines: bool = False


def compared_models(results: Results) -> list[ComparedModel]:
    """List the classifiers of the results by role, and then in their own order."""
    written = results.config.get("classifiers", {})
    settings = {
        name: {"type": name} | written.get(name, {})
        for name in results.table["classifier"].unique()
    }
    rows = [_row(name, settings, views_of(results)) for name in settings]
    return sorted(rows, key=lambda row: list(Role).index(row.role))


def views_of(results: Results) -> list[str]:
    """Name the pipeline's branches, or else the data's views."""
    branches = [step[BRANCHING] for step in results.config.get("pipeline", []) if BRANCHING in step]
    stored = [data.get("views", {}) for data in results.record.get("data", [])]
    return list(next(iter(branches + stored), {}))


def _row(name: str, settings: Mapping[str, dict[str, Any]], all_views: list[str]) -> ComparedModel:
    own = settings[name]
    if own["type"] in _BASELINES:
        return ComparedModel(name, Role.BASELINE)
    views, without = own.get("views") or [], own.get("without") or []
    if len(views) == 1:
        return ComparedModel(name, Role.SINGLE, views[0])
    if len(without) == 1 and not views:
        otherwise = {key: value for key, value in own.items() if key != "without"}
        if whole := next((other for other in settings if settings[other] == otherwise), None):
            return ComparedModel(name, Role.DROPPED, without[0], whole)
    return ComparedModel(name, Role.METHOD, combines=len({*(views or all_views)} - {*without}) > 1)
