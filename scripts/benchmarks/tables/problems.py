"""The public tables, and their fixed splits."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from r2mkl.core.folders import data_folder
from r2mkl.core.types import Array, Ints
from r2mkl.rows.repeats import split_groups

MAX_ROWS = 2400
NOISE_COLUMNS = 200
_SMALLEST_CLASS = 6
_TARGET_STRATA = 5


@dataclass(frozen=True)
class Problem:
    """A table with its targets. `suite` is the section of the page in which it is scored."""

    suite: str
    name: str
    X: pd.DataFrame
    y: Array
    views: dict[str, list[str]] | None = field(default=None, kw_only=True)

    @property
    def is_regression(self) -> bool:
        return self.y.dtype.kind == "f"

    def on_rows(self, rows: Ints) -> Self:
        return replace(self, X=self.X.iloc[rows], y=self.y[rows])

    @cached_property
    def _thirds(self) -> list[tuple[Ints, Ints]]:
        """The training and test rows of three stratified folds that keep copies together."""
        strata = self.y
        if self.is_regression:
            strata = pd.qcut(self.y, _TARGET_STRATA, labels=False, duplicates="drop")
        codes = self.X.apply(lambda column: column.factorize()[0]).to_numpy()
        groups = split_groups(codes)
        folds = StratifiedGroupKFold(3, shuffle=True, random_state=0)
        return list(folds.split(codes, strata, np.arange(len(codes)) if groups is None else groups))

    def splits(self) -> list[tuple[Ints, Ints]]:
        """Return one third to test on, or all three for the suites whose sets have few rows."""
        return self._thirds[: 3 if self.suite in ("wide", "views") else 1]

    def with_noise_view(self) -> Self:
        """Add a view of Gaussian noise. A table without views becomes one view."""
        values = np.random.default_rng(0).normal(size=(len(self.y), NOISE_COLUMNS))
        noise = pd.DataFrame(values, self.X.index).add_prefix("noise")
        views = (self.views or {"table": list(self.X)}) | {"noise": list(noise)}
        return replace(self, X=self.X.join(noise), views=views)


@cache
def problems(suite: str) -> list[Problem]:
    """Return the sets of "classification", "regression", "full", "wide" or "views"."""
    folders = {"classification": ["tabular"], "full": ["tabular", "regression"]}.get(suite, [suite])
    index = json.loads((data_folder() / "benchmark" / "index.json").read_text())
    found = []
    for entry in index:
        if entry["folder"] not in folders or (suite == "full" and entry["rows"] <= MAX_ROWS):
            continue
        whole = _read(suite, entry)
        order = np.random.default_rng(0).permutation(len(whole.y))
        rows = order if suite == "full" else order[:MAX_ROWS]
        found.append(_without_rare_classes(whole.on_rows(rows)))
    return found


def _read(suite: str, entry: dict[str, Any]) -> Problem:
    path, views = data_folder() / "benchmark" / entry["file"], None
    if entry["folder"] == "views":
        parts = {
            view: pd.read_csv(path / f"{view}.csv.gz", index_col="id").add_prefix(f"{view}:")
            for view in entry["views"]
        }
        target = pd.read_csv(path / "labels.csv", index_col="id")["target"]
        X = pd.concat(parts.values(), axis=1).reindex(target.index)
        views = {view: list(part) for view, part in parts.items()}
    else:
        kinds = dict.fromkeys(entry.get("categorical", ()), "category")
        X = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
        target = X.pop("target")
    is_regression = entry["folder"] == "regression"
    y = target.to_numpy(float) if is_regression else target.factorize(sort=True)[0]
    return Problem(suite, entry["name"], X, y, views=views)


def _without_rare_classes(problem: Problem) -> Problem:
    if problem.is_regression:
        return problem
    kept = problem.on_rows(np.flatnonzero(np.bincount(problem.y)[problem.y] >= _SMALLEST_CLASS))
    return replace(kept, y=np.unique(kept.y, return_inverse=True)[1])
