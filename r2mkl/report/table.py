"""Lay a summary out as a table of text, in no particular markup."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from r2mkl.core.text import printable
from r2mkl.report.measures import Measure
from r2mkl.report.summary import Summary, spread

NOT_CONVERGED = "* A solver stopped before it had converged."


@dataclass
class Table:
    """A table of text, whose first `n_labels` columns name the rows; the others hold figures.

    All of its text is made printable, so that each markup need only escape its own signs.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int
    notes: list[str]

    def __post_init__(self) -> None:
        self.title = printable(self.title)
        self.header = list(map(printable, self.header))
        self.rows = [list(map(printable, row)) for row in self.rows]
        self.notes = list(map(printable, self.notes))


def lay_out(summary: Summary) -> Table:
    rows = summary.rows.assign(spread=spread(summary.rows))
    notes = [summary.spread_note, *summary.averaging, *summary.repeats]
    if summary.axes:
        cells, n_labels = _by_point(summary, rows), len(summary.axes)
        notes += _sweep_notes(summary)
    else:
        cells, n_labels = _by_classifier(summary, rows), 1
    if summary.foldings:
        notes.append(f"{', '.join(summary.foldings)}: the same predictions, by coarser labels.")
    if rows["n_not_converged"].any():
        notes.append(NOT_CONVERGED)
    if summary.quoted:
        figures = ", ".join(f"{name} {accuracy:.1f}" for name, accuracy in summary.quoted.items())
        notes.append(f"Also published, and not run here: {figures}.")
    return Table(
        summary.title, list(cells), cells.to_numpy().tolist(), n_labels, notes + summary.provenance
    )


def _by_classifier(summary: Summary, rows: pd.DataFrame) -> pd.DataFrame:
    records = rows.to_dict("records")
    chosen = "Chosen on validation" if rows["n_runs"].max() == 1 else "Most often chosen"
    cells = pd.DataFrame(
        {
            summary.main.learner.title(): rows["classifier"],
            summary.main.title: [_ours(row, summary.main) for row in records],
            **{
                each.title: [_further(row, each) for row in records]
                for each in summary.measures[1:]
            },
            "Published": map(_theirs, records),
            "Features": [_number(value, "{:.1f}") for value in rows["n_selected"]],
            chosen: rows["chosen"],
            "Fit (s)": [_number(value, "{:.2f}") for value in rows["fit_seconds"]],
        }
    )
    return cells.loc[:, cells.ne("").any()]


def _by_point(summary: Summary, rows: pd.DataFrame) -> pd.DataFrame:
    lines: dict[tuple[str, ...], dict[str, list[str]]] = {}
    unset_last = rows.sort_values(summary.axes, key=pd.isna, kind="stable")
    for row in unset_last.to_dict("records"):
        point = tuple(axis_label(axis, row[axis]) for axis in summary.axes)
        text = _ours(row, summary.main) + _kept(row, "n_selected")
        if summary.published_per_point and (theirs := _theirs(row)):
            text += f" ({theirs}{_kept(row, 'published_n_selected')})"
        further = [_further(row, each) for each in summary.measures[1:]]
        lines.setdefault(point, {})[row["classifier"]] = [text, *further]
    names = rows["classifier"].unique()
    suffixes = ["", *(f", {each.folding or each.noun}" for each in summary.measures[1:])]
    body = [
        [*point, *(cell for name in names for cell in line.get(name, [""] * len(suffixes)))]
        for point, line in lines.items()
    ]
    headings = [name + suffix for name in names for suffix in suffixes]
    return pd.DataFrame(body, columns=[*summary.axes, *headings])


def _sweep_notes(summary: Summary) -> list[str]:
    rows, notes = summary.rows, []
    published = rows.dropna(subset="published_percent")
    if len(published) and summary.published_per_point:
        notes.append("Published figures are in parentheses.")
    elif len(published):
        records = published.to_dict("records")
        figures = dict.fromkeys(f"{row['classifier']} {_theirs(row)}" for row in records)
        notes.append(f"Published, at the authors' own settings: {', '.join(figures)}.")
    if rows["n_selected"].notna().any():
        notes.append("Brackets give the mean number of features kept, where it is not the budget.")
    return notes


def axis_label(axis: str, value: Any) -> str:
    if pd.isna(value):
        return "own choice" if axis == "max_features" else "n/a"
    return str(value)


def _ours(row: dict[str, Any], main: Measure) -> str:
    if not row["n_runs"]:
        return "failed"
    text = _with_spread(row[main.mean_column], row["spread"], main)
    if row["n_not_converged"]:
        text += "*"
    return f"{text}, {row['n_failed']} failed" if row["n_failed"] else text


def _further(row: dict[str, Any], measure: Measure) -> str:
    return _with_spread(row[measure.mean_column], row[measure.sd_column], measure)


def _with_spread(mean: float, sd: float, measure: Measure) -> str:
    return " ± ".join(measure.text(value) for value in (mean, sd) if pd.notna(value))


def _theirs(row: dict[str, Any]) -> str:
    return _number(row["published_percent"], "{:.1f}") + _number(row["published_sd"], " ± {:.1f}")


def _kept(row: dict[str, Any], column: str) -> str:
    budget = row.get("max_features")
    return "" if pd.notna(budget) and row[column] == budget else _number(row[column], " [{:.1f}]")


def _number(value: float | None, template: str) -> str:
    return "" if pd.isna(value) else template.format(value)
