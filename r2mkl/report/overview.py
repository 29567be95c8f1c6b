"""What an experiment that is not a comparison found, in a sentence or two."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from r2mkl.core.text import counted
from r2mkl.experiment.config.coordinates import point_words
from r2mkl.experiment.results.files import point_of
from r2mkl.report.claims import JudgedClaim, Verdict
from r2mkl.report.summary import Summary
from r2mkl.report.wording import listed


def overview_of(summary: Summary, claims: Sequence[JudgedClaim]) -> str:
    sentences = [_leaders(summary), _verdicts(claims)]
    if n_at_edge := sum(bool(judged.edges) for judged in claims):
        verdicts = "That verdict" if len(claims) == 1 else counted(n_at_edge, "verdict")
        sentences.append(f"{verdicts} could change with a wider grid for tuning.")
    if n_failed := summary.rows["n_failed"].sum():
        sentences.append(f"Of all runs, {n_failed} failed.")
    return " ".join(filter(None, sentences))


def _leaders(summary: Summary) -> str:
    main = summary.main
    rows = summary.rows.dropna(subset=main.mean_column)
    if rows.empty:
        return "No run has a result."
    by_dataset = [own for _, own in rows.groupby("dataset", sort=False)]
    leaders = [_best(own, summary) for own in by_dataset]
    if len(by_dataset) > 1:
        names = rows["dataset"].unique()
        leaders = [f"{best} on {name}" for best, name in zip(leaders, names, strict=True)]
    if len(rows) == len(by_dataset):
        return f"The test {main.noun} is {listed(leaders, most=4)}."
    return (
        f"The best test {main.noun} is {listed(leaders, most=4)}. Picking the best of "
        f"{max(map(len, by_dataset))} results on the test rows is optimistic, and does not show "
        "that the others are worse."
    )


def _best(rows: pd.DataFrame, summary: Summary) -> str:
    main = summary.main
    merits = main.metric.sign * rows[main.mean_column]
    best = rows[merits == merits.max()]
    point = point_words(point_of(best, [axis for axis in summary.axes if axis != "dataset"]))
    ties = [f"tied with {counted(len(best) - 1, 'other')}"] if len(best) > 1 else []
    who = ", ".join([best["classifier"].iloc[0], *point, *ties])
    return f"{main.text(best[main.mean_column].iloc[0])}{main.unit} ({who})"


def _verdicts(claims: Sequence[JudgedClaim]) -> str:
    def fared(verdict: Verdict, count: int) -> str:
        passive = f"{'were' if count > 1 else 'was'} {verdict}"
        return {Verdict.HELD: "held", Verdict.NOT_SHOWN: f"{passive} to hold"}.get(verdict, passive)

    if len(claims) == 1:
        return f"The claim “{claims[0].claim.text}” {fared(claims[0].verdict, 1)}."
    counts = Counter(judged.verdict for judged in claims)
    tally = [f"{n} {fared(verdict, n)}" for verdict in reversed(Verdict) if (n := counts[verdict])]
    return f"Of {len(claims)} claims, {listed(tally)}." if claims else ""
