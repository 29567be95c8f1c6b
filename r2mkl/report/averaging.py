"""Notes on what a mean is the mean of: which splits, which classes, and how many equal rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.pooling import class_means, lack_a_class, tested_classes
from r2mkl.experiment.results.predictions import Prediction
from r2mkl.report.measures import Measure
from r2mkl.report.wording import listed


def averaging_notes(results: Results, measures: Sequence[Measure]) -> list[str]:
    by_class = class_means([measure.column for measure in measures])
    of_classes = [measure for measure in measures if measure.column in by_class]
    of_rows = [measure for measure in measures if measure.column not in by_class]
    notes: list[str] = []
    for runs in results.runs_by_point():
        finished = runs[runs["status"] == "ok"]
        notes += _undefined_splits(finished, of_rows)
        if of_classes and (predictions := results.predictions_of(finished)):
            notes += _absent_classes(predictions, of_classes)
    return list(dict.fromkeys(notes))


def repeat_notes(results: Results) -> list[str]:
    """Say of each data set how many rows equal another, and what the splits do with them."""
    notes, described = [], results.record.get("data", [])
    for data in described:
        n_copies = data.get("n_copies", 0)
        n_others = data.get("n_repeats", 0) - n_copies
        where = f" in {data['name']}" if len(described) > 1 else ""
        if n_copies:
            notes.append(
                f"Repeated rows{where}: {n_copies:,}. Each stays on its original's side of every "
                "split, and is scored."
            )
        if n_others > 0:
            is_published = results.config.get("dataset", {}).get("independent_rows")
            why = "the config asks" if is_published else "few values make equal rows natural"
            notes.append(
                f"Repeated rows{where}: {n_others:,}. Each is split and scored like any other "
                f"row, since {why}."
            )
    return notes


def _undefined_splits(runs: pd.DataFrame, measures: Sequence[Measure]) -> Iterator[str]:
    for measure in measures:
        if 0 < (n_defined := runs[measure.column].count()) < len(runs):
            yield (
                f"{measure.title} is the mean over {n_defined} of the {len(runs)} splits; the test "
                "rows of the others leave it undefined."
            )


def _absent_classes(runs: Sequence[Prediction], measures: Sequence[Measure]) -> Iterator[str]:
    classes, tested = runs[0].test.classes, tested_classes(runs)
    if len(tested) < len(classes):
        yield (
            f"The mean in {listed(each.noun for each in measures)} is over {len(tested)} of the "
            f"{len(classes)} classes, since no test row is of the class "
            f"{listed(map(str, np.delete(classes, tested)), 'or')}."
        )
    if not (n_lacking := sum(lack_a_class(runs))):
        return
    yield f"A class is missing from the test rows of {n_lacking} of the {len(runs)} splits."
    if pooled := [each.noun for each in measures if not each.metric.needs_scores]:
        yield (
            f"So the test rows of all splits are pooled for {listed(pooled)}, whose spread is "
            "the jackknife's."
        )
    if any(each.metric.needs_scores for each in measures):
        n_mixed = sum(len(np.unique(run.test.labels)) > 1 for run in runs)
        yield (
            "A class's AUC is its mean over the splits that test both it and another class; "
            f"{n_mixed} of the {len(runs)} splits test more than one."
        )
