"""Which methods run on which sets, and their results as one frame for each suite."""

from dataclasses import dataclass

import pandas as pd

from scripts.benchmarks.tables import trials
from scripts.benchmarks.tables.methods import OURS
from scripts.benchmarks.tables.problems import MAX_ROWS, Problem, problems

BOOSTING = "CatBoost"
_ON_SMALL = (OURS, BOOSTING, "Random forest", "RBF SVM", "xRFM")
_ON_LARGE = (OURS, BOOSTING, "Random forest")
_ON_WIDE = (OURS, "Linear SVM", "Random forest", "RBF SVM")
_MAX_BOOSTED_WIDTH = 10_000  # columns times classes; beyond this one fit takes a quarter of an hour


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The sets of one of `problems`' suites that have one kind of target."""

    title: str
    name: str
    is_regression: bool
    methods: tuple[str, ...]

    @property
    def rival(self) -> str:
        """The peer that the others are compared with."""
        return self.methods[1]

    def problems(self) -> list[Problem]:
        return [each for each in problems(self.name) if each.is_regression == self.is_regression]

    def results(self) -> pd.DataFrame:
        """Return a row for each set, and the columns (figure, method): means over its splits."""
        records = [
            {"set": problem.name, "method": method} | trials.scores(method, problem, split)
            for problem in self.problems()
            for method in self.methods
            if _is_affordable(method, problem)
            for split in range(len(problem.splits()))
        ]
        return pd.DataFrame(records).pivot_table(index="set", columns="method")


def _is_affordable(method: str, problem: Problem) -> bool:
    n_outputs = 1 if problem.is_regression else len(set(problem.y))
    return method != BOOSTING or problem.X.shape[1] * n_outputs <= _MAX_BOOSTED_WIDTH


CLASSIFICATION = Suite(
    title=f"Classification at up to {MAX_ROWS:,} rows",
    name="classification",
    is_regression=False,
    methods=_ON_SMALL,
)
REGRESSION = Suite(
    title=f"Regression at up to {MAX_ROWS:,} rows",
    name="regression",
    is_regression=True,
    methods=_ON_SMALL,
)
FULL_CLASSIFICATION = Suite(
    title="Classification at full size", name="full", is_regression=False, methods=_ON_LARGE
)
FULL_REGRESSION = Suite(
    title="Regression at full size", name="full", is_regression=True, methods=_ON_LARGE
)
WIDE = Suite(title="Wide tables", name="wide", is_regression=False, methods=_ON_WIDE)
VIEWS = Suite(title="Several views", name="views", is_regression=False, methods=_ON_WIDE)
SUITES = (CLASSIFICATION, REGRESSION, FULL_CLASSIFICATION, FULL_REGRESSION, WIDE, VIEWS)
