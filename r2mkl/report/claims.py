"""Put a config's claims to the test, one comparison for each rival and sweep point."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from r2mkl.core.errors import InputError
from r2mkl.experiment.config.claims import Claim
from r2mkl.experiment.config.coordinates import is_cell_of
from r2mkl.experiment.config.paths import CONFIG
from r2mkl.experiment.config.values import expand
from r2mkl.experiment.results.files import Results, point_of
from r2mkl.report.edges import usual_edges
from r2mkl.report.intervals import Interval, paired_interval, resampled_interval, sd_interval

Point = dict[str, Any]  # a value for each of some columns; None for an empty cell


class Verdict(StrEnum):
    """From worst to best: a claim gets the worst of its comparisons' verdicts."""

    CONTRADICTED = "contradicted"
    NOT_SHOWN = "not shown"
    NOT_TESTED = "not tested"
    HELD = "held"


class Method(StrEnum):
    PAIRED = "Agresti-Min"
    CLUSTERED = "clustered"
    CROSSED = "rows and repeats"
    CROSSED_CLUSTERED = "groups and repeats"
    RESAMPLED = "corrected t"
    SD = "chi-squared"


@dataclass(frozen=True)
class Estimate:
    """An `interval` in points of accuracy, and how it was found."""

    interval: Interval
    method: Method
    n_runs: int


@dataclass(frozen=True)
class ClaimTest:
    """The test of a claim against one `rival`, or None for the spread, at one sweep point.

    Without `evidence`, `obstacle` says why. `edges` pairs either side's name with each of its tuned
    choices that lies on the edge of the grid.
    """

    rival: str | None
    point: Point
    verdict: Verdict
    evidence: Estimate | None = None
    obstacle: str = ""
    edges: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    comparisons: list[ClaimTest]

    @property
    def verdict(self) -> Verdict:
        return min((each.verdict for each in self.comparisons), key=list(Verdict).index)

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [edge for each in self.comparisons for edge in each.edges]


class _UntestableError(Exception):
    pass


def judge_claims(results: Results) -> list[JudgedClaim]:
    claims = []
    for claim in map(_stored_claim, results.config.get("claims") or []):
        rivals: list[str | None] = [*dict.fromkeys(claim.rivals)] or [None]
        comparisons = [each for rival in rivals for each in _comparisons(results, claim, rival)]
        claims.append(JudgedClaim(claim, comparisons))
    return claims


def _stored_claim(written: Any) -> Claim:
    try:
        claim = Claim.model_validate(written)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, ("claims", *fault["loc"])))
        raise InputError(f"{CONFIG}: {place}: {fault['msg']}") from None
    if problems := [problem for _, problem in claim.faults()]:
        raise InputError(f"{CONFIG}: {problems[0]}")
    return claim


def _comparisons(results: Results, claim: Claim, rival: str | None) -> Iterator[ClaimTest]:
    columns = list(dict.fromkeys([*results.axes, *claim.where]))
    names = [claim.classifier] if rival is None else [claim.classifier, rival]
    meetings = list(_shared_points(results.table, names, columns))
    for values in product(*map(expand, claim.where.values())):
        wanted = dict(zip(claim.where, values, strict=True))
        found = [(point, sides) for point, sides in meetings if _is_at(point, wanted)]
        if not found:
            yield ClaimTest(rival, wanted, Verdict.NOT_TESTED, obstacle="no such rows")
        for point, sides in found:
            try:
                evidence = _evidence(results, sides)
            except _UntestableError as error:
                yield ClaimTest(rival, point, Verdict.NOT_TESTED, obstacle=str(error))
            else:
                verdict = _verdict(claim, evidence.interval)
                yield ClaimTest(rival, point, verdict, evidence, edges=_edges(sides))


def _edges(sides: list[pd.DataFrame]) -> list[tuple[str, str]]:
    return [(runs["classifier"].iloc[0], edge) for runs in sides for edge in usual_edges(runs)]


def _shared_points(
    table: pd.DataFrame, names: list[str], columns: list[str]
) -> Iterator[tuple[Point, list[pd.DataFrame]]]:
    """Yield each point at which all of `names` have runs, and those runs.

    A classifier that leaves a column empty throughout meets the others at each of its values.
    """
    sides = [_by_point(table[table["classifier"] == name], columns) for name in names]
    for meeting in product(*sides):
        merged = {column: value for point, _ in meeting for column, value in point.items()}
        if all(point.items() <= merged.items() for point, _ in meeting):
            yield {column: merged.get(column) for column in columns}, [runs for _, runs in meeting]


def _by_point(rows: pd.DataFrame, columns: list[str]) -> list[tuple[Point, pd.DataFrame]]:
    own = [column for column in columns if column in rows and rows[column].notna().any()]
    return [
        (point_of(runs, own), runs)
        for _, runs in rows.groupby(["classifier", *own], dropna=False, sort=False)
    ]


def _is_at(point: Point, wanted: Mapping[str, Any]) -> bool:
    return all(is_cell_of(point[column], value) for column, value in wanted.items())


def _evidence(results: Results, sides: list[pd.DataFrame]) -> Estimate:
    if any(runs["status"].ne("ok").any() for runs in sides):
        raise _UntestableError("a run failed")
    if sides[0]["accuracy"].isna().any():
        raise _UntestableError("a numeric target has no accuracy")
    return _spread(*sides) if len(sides) == 1 else _lead(results, *sides)


def _spread(runs: pd.DataFrame) -> Estimate:
    if len(runs) < 2:
        raise _UntestableError("needs two runs")
    return _in_points(sd_interval(runs["accuracy"].to_numpy(float)), Method.SD, len(runs))


def _lead(results: Results, *sides: pd.DataFrame) -> Estimate:
    ours, theirs = (results.predictions_of(runs) for runs in sides)
    if not ours:
        raise _UntestableError("no stored predictions")
    tests = [each.test for each in ours]
    if [test.key for test in tests] != [each.test.key for each in theirs]:
        raise _UntestableError("different test rows")
    differences = [a.correct.astype(np.int8) - b.correct for a, b in zip(ours, theirs, strict=True)]
    if len({test.key for test in tests}) > 1:
        n_test, n_others = np.mean([(len(test.rows), test.n_others) for test in tests], axis=0)
        means = np.array([each.mean() for each in differences])
        return _in_points(resampled_interval(means, n_test, n_others), Method.RESAMPLED, len(ours))
    if (groups := tests[0].groups) is None:
        method = Method.CROSSED if len(ours) > 1 else Method.PAIRED
    elif groups.any():
        method = Method.CROSSED_CLUSTERED if len(ours) > 1 else Method.CLUSTERED
    else:
        raise _UntestableError("needs two test groups")
    return _in_points(paired_interval(np.array(differences), groups), method, len(ours))


def _in_points(shares: Interval, method: Method, n_runs: int) -> Estimate:
    return Estimate(shares.times(100), method, n_runs)


def _verdict(claim: Claim, interval: Interval) -> Verdict:
    if claim.not_behind:
        holds, fails = interval.high >= 0, interval.high < 0
    elif claim.sd_under is None:
        holds, fails = interval.low > 0, interval.high < 0
    else:
        holds, fails = interval.high < claim.sd_under, interval.low > claim.sd_under
    if holds:
        return Verdict.HELD
    return Verdict.CONTRADICTED if fails else Verdict.NOT_SHOWN
