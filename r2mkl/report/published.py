"""What the original authors show and report, as `data/published.yaml` lists it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd
import yaml

from r2mkl.core.folders import shipped
from r2mkl.experiment.config.coordinates import PUBLISHED_AXES


@dataclass(frozen=True)
class Published:
    """A published figure in per cent, with the same table's other figures `quoted` by name."""

    source: str
    accuracy: float
    sd: float | None
    n_selected: float | None
    quoted: Mapping[str, float]


@dataclass(frozen=True)
class Exhibit:
    """A table or figure of a `work`. The head of `published.yaml` explains the other fields."""

    work: str
    name: str
    shows: str
    configs: Sequence[str]
    datasets: Sequence[str]
    figure: str = ""
    has_numbers: bool = True
    needs: str = ""
    stand_ins: Sequence[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return f"{self.work}, {self.name}"


@dataclass(frozen=True)
class Work:
    """A paper or talk by its full `reference`. `others` accounts for what is not in `exhibits`."""

    reference: str
    others: str
    exhibits: Sequence[Exhibit]


def published_for(row: Mapping[str, Any]) -> Published | None:
    """Return the figure for the same data set, row name and settings, if there is one."""
    return _figures().get((row["dataset"], row["classifier"], *_settings(row)))


def published_rows(exhibit: Exhibit) -> list[dict[str, Any]]:
    """Return the rows of its table, each with its `where` and its `accuracy` by method."""
    tables = (table for table in _listing()["tables"] if table["source"] == exhibit.source)
    return [row for table in tables for row in table["rows"]]


def exhibit_for(config: str, datasets: Collection[str]) -> Exhibit | None:
    """Return what a run reproduces, unless only its name is that of a shipped config."""
    exhibits = (exhibit for work in works() for exhibit in work.exhibits)
    return next((e for e in exhibits if config in e.configs and {*datasets} & {*e.datasets}), None)


def works() -> list[Work]:
    return [
        Work(
            reference=work["reference"],
            others=work["others"],
            exhibits=[Exhibit(work["cited_as"], **each) for each in work["exhibits"]],
        )
        for work in _listing()["works"]
    ]


def _settings(row: Mapping[str, Any]) -> list[Any]:
    return [None if pd.isna(row.get(axis)) else row[axis] for axis in PUBLISHED_AXES]


@cache
def _listing() -> dict[str, Any]:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader  # ten times as fast
    return yaml.load((shipped("data") / "published.yaml").read_bytes(), loader)


@cache
def _figures() -> dict[tuple[Any, ...], Published]:
    return {
        (table["dataset"], name, *_settings(row["where"])): Published(
            table["source"],
            accuracy,
            row.get("sd", {}).get(name),
            row.get("n_selected", {}).get(name),
            table.get("quoted", {}),
        )
        for table in _listing()["tables"]
        for row in table["rows"]
        for name, accuracy in row["accuracy"].items()
    }
