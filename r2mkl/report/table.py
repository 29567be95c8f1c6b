"""Lay a summary out as a table of text, in no particular markup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from math import nan
from typing import Any, TypeAlias

import pandas as pd

from r2mkl.core.text import printable
from r2mkl.report.edges import EDGE_MARK
from r2mkl.report.legend import axis_title
from r2mkl.report.measures import Measure
from r2mkl.report.summary import Summary, spread

Places: TypeAlias = frozenset[tuple[int, int]]  # of cells, by row and column

NOT_CONVERGED = "* A solver stopped before it had converged."


@dataclass
class Table:
    """A table of text, whose first `n_labels` columns name the rows; the others hold figures.

    All of its text is made printable, so that each markup need only escape its own signs.
    `best` has the (row, column) of each best score. `words` are what a paper calls the keys among
    its headings and labels.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int
    notes: list[str]
    _: KW_ONLY
    best: Places = frozenset()
    words: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.title = printable(self.title)
        self.header = list(map(printable, self.header))
        self.rows = [list(map(printable, row)) for row in self.rows]
        self.notes = list(map(printable, self.notes))

    def in_words(self, text: str) -> str:
        return printable(self.words.get(text, text))


def best_of(scores: Sequence[float], measure: Measure) -> list[int]:
    """Index the best of `scores` and any that is shown as equal to it, unless it has no rival."""
    shown = {at: float(measure.text(score)) for at, score in enumerate(scores) if pd.notna(score)}
    best = max(shown.values(), key=lambda score: measure.metric.sign * score, default=None)
    return [at for at, score in shown.items() if score == best and len(shown) > 1]


def lay_out(summary: Summary) -> Table:
    rows = summary.rows.assign(spread=spread(summary.rows))
    notes = [summary.spread_note, *summary.averaging, *summary.repeats]
    if summary.axes:
        (cells, best), n_labels = _by_point(summary, rows), len(summary.axes)
        notes += _sweep_notes(summary)
    else:
        (cells, best), n_labels = _by_classifier(summary, rows), 1
    if summary.foldings:
        notes.append(f"{', '.join(summary.foldings)}: the same predictions, by coarser labels.")
    if rows["n_not_converged"].any():
        notes.append(NOT_CONVERGED)
    if summary.edge_note:
        notes.append(f"{EDGE_MARK} {summary.edge_note}")
    if summary.quoted:
        figures = ", ".join(f"{name} {accuracy:.1f}" for name, accuracy in summary.quoted.items())
        notes.append(f"Also published, and not run here: {figures}.")
    return Table(
        title=summary.title,
        header=list(cells),
        rows=cells.to_numpy().tolist(),
        n_labels=n_labels,
        notes=notes + summary.provenance,
        best=best,
        words=dict(_words(summary)),
    )


def _words(summary: Summary) -> Iterator[tuple[str, str]]:
    yield from ((axis, axis_title(axis)) for axis in summary.axes)
    for key, name in summary.legend.names.items():
        yield from ((key + suffix, name + suffix) for suffix in _suffixes(summary))


def _suffixes(summary: Summary) -> list[str]:
    """What follows a classifier's name in the heading of each measure."""
    return ["", *(f", {each.folding or each.noun}" for each in summary.measures[1:])]


def _by_classifier(summary: Summary, rows: pd.DataFrame) -> tuple[pd.DataFrame, Places]:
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
    cells = cells.loc[:, cells.ne("").any()]
    best = frozenset(
        (row, cells.columns.get_loc(each.title))
        for each in summary.measures
        for row in best_of(rows[each.mean_column].tolist(), each)
    )
    return cells, best


def _by_point(summary: Summary, rows: pd.DataFrame) -> tuple[pd.DataFrame, Places]:
    lines: dict[tuple[str, ...], dict[str, dict[str, Any]]] = {}
    for row in rows.sort_values(summary.axes, key=pd.isna, kind="stable").to_dict("records"):
        point = tuple(axis_label(axis, row[axis]) for axis in summary.axes)
        lines.setdefault(point, {})[row["classifier"]] = row
    names, measures = rows["classifier"].unique(), summary.measures
    body, best = [], set()
    for at, (point, line) in enumerate(lines.items()):
        body.append([*point, *(cell for name in names for cell in _cells(summary, line.get(name)))])
        for first, measure in enumerate(measures, start=len(point)):
            scores = [line.get(name, {}).get(measure.mean_column, nan) for name in names]
            best |= {(at, first + place * len(measures)) for place in best_of(scores, measure)}
    headings = [name + suffix for name in names for suffix in _suffixes(summary)]
    return pd.DataFrame(body, columns=[*summary.axes, *headings]), frozenset(best)


def _cells(summary: Summary, row: dict[str, Any] | None) -> list[str]:
    """Give a cell for each measure of one classifier at one point."""
    if row is None:
        return [""] * len(summary.measures)
    text = _ours(row, summary.main) + _kept(row, "n_selected")
    if summary.published_per_point and (theirs := _theirs(row)):
        text += f" ({theirs}{_kept(row, 'published_n_selected')})"
    return [text, *(_further(row, each) for each in summary.measures[1:])]


def _sweep_notes(summary: Summary) -> list[str]:
    rows, names, notes = summary.rows, summary.legend.names, []
    published = rows.dropna(subset="published_percent")
    if len(published) and summary.published_per_point:
        notes.append("Published figures are in parentheses.")
    elif len(published):
        records = published.to_dict("records")
        figures = dict.fromkeys(f"{names[row['classifier']]} {_theirs(row)}" for row in records)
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
    if row["at_edge"]:
        text += EDGE_MARK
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
