"""How our accuracies agree with the published ones, cell by cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from typing import Any

import pandas as pd

from r2mkl.core.text import counted
from r2mkl.report.summary import Summary

AGREEMENT_RULE = (
    "A cell is level if ours is within two standard errors of its difference from the published "
    "figure. Where the authors give no spread, ours stands for it, and their runs are taken to be "
    "as many as ours. A table is reproduced if no cell is below, partly reproduced if at most half "
    "are, and otherwise not reproduced."
)


@dataclass(frozen=True)
class Difference:
    """Our accuracy in one cell minus the published one, in points, and its standard `error`."""

    cell: str
    points: float
    error: float

    @property
    def is_below(self) -> bool:
        return self.points < -2 * self.error

    @property
    def is_above(self) -> bool:
        return self.points > 2 * self.error


def differences_of(summary: Summary) -> Iterator[Difference]:
    rows = summary.rows[summary.rows["published_percent"].notna() & (summary.rows["n_runs"] > 0)]
    for row in rows.to_dict("records") if summary.published_per_point else ():
        point = {axis: row[axis] for axis in summary.axes if pd.notna(row[axis])}
        yield Difference(
            cell=summary.legend.at(row["classifier"], point),
            points=row["accuracy_percent"] - row["published_percent"],
            error=_error(row),
        )


def _error(row: dict[str, Any]) -> float:
    if row["n_runs"] == 1:
        return sqrt(2) * row["test_standard_error"]
    theirs = row["published_sd"] if pd.notna(row["published_sd"]) else row["sd"]
    return hypot(row["sd"], theirs) / sqrt(row["n_runs"])


def agreement(differences: Sequence[Difference]) -> str:
    if not (n_below := sum(each.is_below for each in differences)):
        return "reproduced"
    return "partly reproduced" if n_below <= len(differences) / 2 else "not reproduced"


def agreement_in_full(differences: Sequence[Difference]) -> str:
    n_below = sum(each.is_below for each in differences)
    n_above = sum(each.is_above for each in differences)
    text = (
        f"Of {counted(len(differences), 'published cell')}: "
        f"{len(differences) - n_below - n_above} level, {n_above} above and {n_below} below."
    )
    worst = min(differences, key=lambda each: each.points)
    if round(worst.points, 1) < 0:
        text += f" The largest shortfall is {-worst.points:.1f} points ({worst.cell})."
    return text
