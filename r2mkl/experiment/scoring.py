"""From stored predictions to the rows of the table. Only here are the test labels looked at."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import pandas as pd

from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.config.coordinates import PUBLISHED_AXES
from r2mkl.experiment.config.figures import figures_of
from r2mkl.experiment.plan.grid_edges import edges_of
from r2mkl.experiment.plan.jobs import Choice, Job, PlannedRow
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.results.pooling import class_means, lack_a_class
from r2mkl.experiment.results.predictions import Prediction, TestSet
from r2mkl.experiment.results.weights import Weights

_MEASURES = ("n_selected", "n_train", "n_test", "n_features", "fit_seconds", "converged", "chosen")


@dataclass(frozen=True)
class Row:
    """A row of the results table, with what is stored beside it."""

    planned: PlannedRow
    measures: dict[str, Any]
    prediction: Prediction | None = None
    weights: Weights | None = None


def failed_row(planned: PlannedRow, error: str) -> Row:
    return Row(planned, {"status": "failed", "error": error})


def scored_row(job: Job, choice: Choice, test: TestSet, entry: Entry) -> Row:
    features, stage = job.features, choice.stage
    scores = entry["scores"][stage] if "scores" in entry else None
    prediction = Prediction.of(test, entry["predictions"][stage], scores)
    weights = Weights(entry["weighed"], entry["weights"][stage]) if "weights" in entry else None
    folded = {
        f"accuracy_{name}": prediction.folded_accuracy(folding)
        for name, folding in features.data.foldings.items()
    }
    measures = {
        **{metric: prediction.measure(metric) for metric in job.metrics},
        "n_selected": entry["n_selected"][stage],
        "n_train": len(features.split.labelled),
        "n_test": len(test.rows),
        "n_features": int(entry["n_features"]),
        "fit_seconds": round(entry["fit_seconds"][stage], 4),
        "predict_seconds": round(entry["predict_seconds"][stage], 4),
        "converged": bool(entry["converged"][stage]),
        "chosen": json.dumps(choice.settings) if choice.settings else None,
        "at_edge": json.dumps(edges) if (edges := edges_of(job, choice)) else None,
        f"validation_{job.metrics[0]}": choice.validation_score,
        "status": "ok",
    }
    return Row(choice.row, measures | folded, prediction, weights)


def table_of(plan: Plan, rows: list[Row]) -> pd.DataFrame:
    values = [row.planned.columns | row.measures for row in rows]
    for at in _lacking_a_class(rows):
        values[at] |= dict.fromkeys(class_means(plan.metrics))
    identity = ["experiment", "dataset", "classifier", *plan.axes]
    identity += [name for name in PUBLISHED_AXES if any(name in row for row in values)]
    identity += ["repeat", "fold"] if any(row["fold"] is not None for row in values) else ["repeat"]
    cells = [{name: _flat(value) for name, value in row.items()} for row in values]
    accuracies = ["accuracy", *(f"accuracy_{name}" for name in plan.foldings)]
    ending = [f"validation_{plan.metrics[0]}", "at_edge", "status", "error", "caveat"]
    measures = [
        *_MEASURES,
        *(["predict_seconds"] if figures_of("times", plan.config.figures) else []),
    ]
    columns = list(dict.fromkeys([*identity, *accuracies, *plan.metrics, *measures, *ending]))
    return pd.DataFrame(cells, columns=columns).convert_dtypes()


def _lacking_a_class(rows: list[Row]) -> Iterator[int]:
    """Index the rows whose split lacks a class, and so has no mean over the classes."""
    by_dataset: dict[str, dict[int, Prediction]] = {}
    for at, row in enumerate(rows):
        if row.prediction:
            by_dataset.setdefault(row.planned.columns["dataset"], {})[at] = row.prediction
    for runs in by_dataset.values():
        yield from compress(runs, lack_a_class(list(runs.values())))


def _flat(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value
