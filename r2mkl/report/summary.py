"""One row per classifier and sweep point: the runs averaged, beside the published figure."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.experiment.columns import PUBLISHED_AXES
from r2mkl.experiment.results import Results
from r2mkl.report.intervals import standard_error
from r2mkl.report.published import published_for


@dataclass(frozen=True)
class Summary:
    """Accuracies and spreads in `rows` are in per cent.

    If `clustered`, standard errors allow for the groups among the test rows.
    """

    title: str
    axes: list[str]
    rows: pd.DataFrame
    foldings: list[str] = field(default_factory=list)
    clustered: bool = False

    @property
    def published_per_point(self) -> bool:
        """Whether the published figures vary with the sweep, or stand for the whole of it."""
        return set(self.axes) <= {"dataset", *PUBLISHED_AXES}

    @property
    def spread_note(self) -> str:
        runs = self.rows["n_runs"][self.rows["n_runs"] > 0]
        how = ", clustered by group" * self.clustered
        if not (runs > 1).any():
            return f"Test accuracy in per cent ± one standard error of the test sample{how}."
        counts = " or ".join(map(str, sorted(set(runs[runs > 1]))))
        singles = f"; for a single run, ± the test sample's standard error{how}"
        singles *= bool((runs == 1).any())
        return f"Test accuracy in per cent: mean ± standard deviation over {counts} runs{singles}."

    @property
    def caveats(self) -> list[str]:
        return [caveat for caveat in self.rows["caveat"].dropna().unique() if caveat]

    @property
    def provenance(self) -> list[str]:
        """Where the published figures come from, and why ours may not be comparable with them."""
        sources = self.rows["published_in"].dropna().unique()
        notes = [f"Published: {'; '.join(sources)}."] if len(sources) else []
        return notes + [f"Ours: {caveat}." for caveat in self.caveats]


def summarize(results: Results) -> Summary:
    keys = results.point_columns
    rows = pd.DataFrame(
        [
            runs.iloc[0][keys].to_dict() | _measures(results, runs)
            for runs in results.runs_by_point()
        ]
    ).astype(results.table.dtypes[keys])
    title = results.config.get("description") or results.config["name"]
    clustered = any(each and each.test.groups is not None for each in results.predictions)
    return Summary(title, results.axes, rows, results.foldings, clustered)


def _measures(results: Results, runs: pd.DataFrame) -> dict[str, Any]:
    ok = runs[runs["status"] == "ok"]
    numbers = ok[["accuracy", "n_test", "n_selected", "fit_seconds"]].astype(float)
    accuracy, n_test, n_selected, fit_seconds = numbers.mean()
    clustered = [
        standard_error(each.correct, each.test.groups)
        for each in results.predictions_of(ok)
        if each.test.groups is not None
    ]
    error = np.mean(clustered) if clustered else np.sqrt(accuracy * (1 - accuracy) / n_test)
    folded = {name: 100 * ok[f"accuracy_{name}"].astype(float) for name in results.foldings}
    published = published_for(runs.iloc[0].to_dict())
    return {
        "accuracy_percent": 100 * accuracy,
        "sd": 100 * numbers["accuracy"].std(),
        "test_standard_error": 100 * error,
        **{f"accuracy_{name}_percent": values.mean() for name, values in folded.items()},
        **{f"sd_{name}": values.std() for name, values in folded.items()},
        "published_percent": published and published.accuracy,
        "published_sd": published and published.sd,
        "n_selected": n_selected,
        "published_n_selected": published and published.n_selected,
        "fit_seconds": fit_seconds,
        "chosen": _usual_choice(ok["chosen"].dropna()),
        "n_runs": len(ok),
        "n_failed": len(runs) - len(ok),
        "n_not_converged": int(ok["converged"].eq(False).sum()),
        "published_in": published and published.source,
        "caveat": runs["caveat"].iloc[0],
    }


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
