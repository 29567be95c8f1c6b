"""One row per classifier and sweep point: the runs averaged, beside the published figure."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.folders import shipped_configs
from r2mkl.experiment.config.coordinates import PUBLISHED_AXES
from r2mkl.experiment.results.files import Results
from r2mkl.report.averaging import averaging_notes, repeat_notes
from r2mkl.report.edges import EDGE_WARNING, edges_by_method, usual_edges
from r2mkl.report.intervals import standard_error
from r2mkl.report.legend import Legend
from r2mkl.report.measures import Measure, measures_of
from r2mkl.report.published import Exhibit, Published, exhibit_for, published_for


@dataclass(frozen=True)
class Summary:
    """The runs of each classifier and sweep point, averaged.

    `rows` has the mean and the spread of each of `measures`, of which the first is the main one.
    If `clustered`, standard errors allow for the groups among the test rows. `quoted` are the
    published accuracies that have no row. `is_shipped` tells our experiments from a user's.
    `averaging` says which figures are not plain means over all runs and classes, and `repeats`
    how many rows equal another. `exhibit` is the published table or figure that this reproduces.
    """

    title: str
    axes: list[str]
    rows: pd.DataFrame
    measures: list[Measure]
    legend: Legend
    exhibit: Exhibit | None = None
    foldings: list[str] = field(default_factory=list)
    clustered: bool = False
    quoted: dict[str, float] = field(default_factory=dict)
    is_shipped: bool = False
    averaging: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)

    @property
    def main(self) -> Measure:
        return self.measures[0]

    @property
    def published_per_point(self) -> bool:
        """Whether the published figures vary with the sweep, or stand for the whole of it."""
        return set(self.axes) <= {"dataset", *PUBLISHED_AXES}

    @property
    def spread_note(self) -> str:
        runs = self.rows["n_runs"][self.rows["n_runs"] > 0]
        subject = self.main.in_per_cent(f"Test {self.main.noun}")
        how = ", clustered by group" if self.clustered else ""
        has_error = self.main.column == "accuracy"
        if not (runs > 1).any():
            error = f" ± one standard error of the test sample{how}" if has_error else ""
            return f"{subject}{error}."
        counts = " or ".join(map(str, sorted(set(runs[runs > 1]))))
        note = f"{subject}: mean ± standard deviation over {counts} runs"
        if has_error and (runs == 1).any():
            note += f"; for a single run, ± the test sample's standard error{how}"
        return f"{note}."

    @property
    def edge_note(self) -> str:
        """Name the choices that lie on the edge of their grid, if there are any."""
        flagged = self.rows.loc[self.rows["at_edge"] != "", ["classifier", "at_edge"]]
        edges = edges_by_method(
            (self.legend.names[name], edge)
            for name, own in flagged.itertuples(index=False)
            for edge in own.split(", ")
        )
        return edges and f"{EDGE_WARNING}: {edges}."

    @property
    def caveats(self) -> list[str]:
        return [caveat for caveat in self.rows["caveat"].dropna().unique() if caveat]

    @property
    def provenance(self) -> list[str]:
        """Where the published figures come from, and why ours may not be comparable with them."""
        sources = self.rows["published_in"].dropna().unique()
        notes = [f"Published: {'; '.join(sources)}."] if len(sources) else []
        if self.exhibit and self.exhibit.source not in sources:
            notes.insert(0, f"After {self.exhibit.source}.")
        heading = "Ours" if notes or self.is_shipped else "Caveat"
        return notes + [f"{heading}: {caveat}." for caveat in self.caveats]


def summarize(results: Results) -> Summary:
    keys, measures, lines = results.point_columns, measures_of(results), []
    quoted: dict[str, float] = {}
    exhibit = exhibit_for(results.config["name"], results.table["dataset"].unique())
    is_comparable = measures[0].column == "accuracy" and (exhibit is None or exhibit.has_numbers)
    for runs in results.runs_by_point():
        published = published_for(runs.iloc[0].to_dict()) if is_comparable else None
        lines.append(runs.iloc[0][keys].to_dict() | _line(results, runs, measures, published))
        quoted |= published.quoted if published else {}
    rows = pd.DataFrame(lines).astype(results.table.dtypes[keys])
    return Summary(
        title=results.config.get("description") or results.config["name"],
        axes=results.axes,
        rows=rows,
        measures=measures,
        legend=Legend.of(results),
        exhibit=exhibit,
        foldings=results.foldings,
        clustered=any(each and each.test.groups is not None for each in results.predictions),
        quoted=quoted,
        is_shipped=results.config["name"] in shipped_configs(),
        averaging=averaging_notes(results, measures),
        repeats=repeat_notes(results),
    )


def _line(
    results: Results, runs: pd.DataFrame, measures: list[Measure], published: Published | None
) -> dict[str, Any]:
    ok, main = runs[runs["status"] == "ok"], measures[0]
    n_selected, fit_seconds = ok[["n_selected", "fit_seconds"]].astype(float).mean()
    scores = {each: results.scores_of(ok, each.column) for each in measures}
    means = {each.mean_column: each.scale * own.mean() for each, own in scores.items()}
    sds = {each.sd_column: each.scale * own.std() for each, own in scores.items()}
    error = 100 * _accuracy_error(results, ok) if main.column == "accuracy" else np.nan
    return {
        main.mean_column: means.pop(main.mean_column),
        main.sd_column: sds.pop(main.sd_column),
        "test_standard_error": error,
        **means,
        **sds,
        "published_percent": published and published.accuracy,
        "published_sd": published and published.sd,
        "n_selected": n_selected,
        "published_n_selected": published and published.n_selected,
        "fit_seconds": fit_seconds,
        **(_prediction_time(ok) if "predict_seconds" in ok else {}),
        "chosen": _usual_choice(ok["chosen"].dropna()),
        "at_edge": ", ".join(usual_edges(ok)),
        "n_runs": len(ok),
        "n_failed": len(runs) - len(ok),
        "n_not_converged": int(ok["converged"].eq(False).sum()),
        "published_in": published and published.source,
        "caveat": runs["caveat"].iloc[0],
    }


def _accuracy_error(results: Results, runs: pd.DataFrame) -> float:
    accuracy, n_test = runs[["accuracy", "n_test"]].astype(float).mean()
    clustered = [
        standard_error(each.correct, each.test.groups)
        for each in results.predictions_of(runs)
        if each.test.groups is not None
    ]
    return float(np.mean(clustered) if clustered else np.sqrt(accuracy * (1 - accuracy) / n_test))


def _prediction_time(runs: pd.DataFrame) -> dict[str, float]:
    per_row = 1000 * runs["predict_seconds"].astype(float) / runs["n_test"].astype(float)
    return {"predict_ms_per_row": per_row.mean(), "sd_predict_ms_per_row": per_row.std()}


def _usual_choice(choices: pd.Series) -> str:
    """Give each tuned parameter's most frequent value."""
    settings = [json.loads(choice) for choice in choices]
    return ", ".join(
        f"{name} {Counter(str(each[name]) for each in settings).most_common(1)[0][0]}"
        for name in (settings[0] if settings else ())
    )


def spread(rows: pd.DataFrame) -> pd.Series:
    """What follows "±": the standard deviation over runs, or one run's standard error."""
    return rows["sd"].fillna(rows["test_standard_error"])
