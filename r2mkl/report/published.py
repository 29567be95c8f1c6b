"""The figures that the original authors report, as `data/published.yaml` lists them."""

from collections.abc import Mapping
from dataclasses import dataclass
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


def published_for(row: Mapping[str, Any]) -> Published | None:
    """Return the figure for the same data set, row name and settings, if there is one."""
    return _figures().get((row["dataset"], row["classifier"], *_settings(row)))


def _settings(row: Mapping[str, Any]) -> list[Any]:
    return [None if pd.isna(row.get(axis)) else row[axis] for axis in PUBLISHED_AXES]


@cache
def _figures() -> dict[tuple[Any, ...], Published]:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader  # ten times as fast
    listing = yaml.load((shipped("data") / "published.yaml").read_bytes(), loader)
    return {
        (table["dataset"], name, *_settings(row["where"])): Published(
            table["source"],
            accuracy,
            row.get("sd", {}).get(name),
            row.get("n_selected", {}).get(name),
            table.get("quoted", {}),
        )
        for table in listing["tables"]
        for row in table["rows"]
        for name, accuracy in row["accuracy"].items()
    }
