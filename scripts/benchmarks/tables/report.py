"""docs/benchmark.md and its picture, and the targets for docs/performance.md."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from r2mkl.core.files.atomic import write_text
from r2mkl.report.figures import style
from scripts.benchmarks import page
from scripts.benchmarks.measure import seconds_text
from scripts.benchmarks.page import Target, table
from scripts.benchmarks.tables import suites, trials
from scripts.benchmarks.tables.methods import METHODS, OURS
from scripts.benchmarks.tables.problems import NOISE_COLUMNS
from scripts.benchmarks.tables.suites import BOOSTING, SUITES, Suite

Results: TypeAlias = dict[Suite, pd.DataFrame]

PATH = page.PATH.with_name("benchmark.md")
FIGURE = PATH.with_suffix(".png")
SIZES = ((100, 20_000), (25_000, 100), (100_000, 100))
_MAX_NOISY_ROWS = 1100
_NOT_RUN = "not run"

_INTRODUCTION = f"""\
# Benchmark on public tables

`python scripts/benchmark.py tables` writes this page. It reads the sets that `benchmark/index.json`
lists in the data folder, and keeps each result in the cache folder, so a second run is quick.

![Mean score against the time of a fit]({FIGURE.name})

- **Splits.** One stratified third of each set is for testing, and repeated rows stay on one side.
  {OURS} was developed on the other two thirds. The wide sets and those with views have so few rows
  that each third is tested in turn, so two of their three test parts were seen in development.
  They were also scored a second time, after a change to the blend that synthetic tables called for.
  Classes of under six rows are dropped.
- **Methods.** {OURS} has no settings but the views. CatBoost has its defaults, except that it
  codes categories one-hot, which is faster. The forest has 300 trees. The SVMs are tuned by
  three-fold cross-validation, the RBF one over nine pairs of `C` and `gamma`. xRFM has its
  defaults.
- **Not run.** CatBoost would take too long on `isolet1`, on the wide sets and on those with views.
  So would the RBF SVM and xRFM at full size. Means are over the sets that every method ran on.
- **Figures.** A lead is the mean difference from the second method, with its standard error over
  the sets. A time is the processor time of `fit` on one thread, and its mean is geometric. On a
  busy machine it varies by half. Importances are measured when first read, and are not part of it.
"""


def run() -> Iterator[str | Target]:
    results = {suite: suite.results() for suite in SUITES}
    noise, sizes = _noise_shares(), {size: trials.scaling(*size) for size in SIZES}
    blocks = [_INTRODUCTION.strip()]
    for suite, frame in results.items():
        blocks += [f"## {suite.title}", _summary(suite, frame), _by_set(suite, frame)]
    blocks += [*_noise_section(noise), *_size_section(sizes)]
    write_text(PATH, "\n\n".join(blocks) + "\n")
    _draw(results)
    yield _summary(suites.CLASSIFICATION, results[suites.CLASSIFICATION])
    yield from _targets(results)
    yield Target("AutoMKL, a view of noise", "{:.1f}% share", 2, noise["view"].max(), ceiling=True)
    gigabytes = sizes[SIZES[-1]]["memory"] / 1e9
    yield Target("AutoMKL, 100,000 x 100", "{:.1f} GB", 4, gigabytes, ceiling=True)


def _targets(results: Results) -> Iterator[Target]:
    def leads(suite: Suite, figure: str = "score") -> pd.Series:
        return (results[suite][figure, OURS] - results[suite][figure, suite.rival]).dropna()

    small, points = suites.CLASSIFICATION, "{:+.1f} points on CatBoost"
    yield Target("AutoMKL, accuracy", points, 1, leads(small).mean())
    lower = 100 * np.mean(leads(small, "log_loss") < 0)
    yield Target("AutoMKL, log loss", "below CatBoost's on {:.0f}% of sets", 75, lower)
    yield Target("AutoMKL, at full size", points, 0, leads(suites.FULL_CLASSIFICATION).mean())
    yield Target("AutoMKL, R²", "{:+.3f} on CatBoost", 0.01, leads(suites.REGRESSION).mean())
    yield Target("AutoMKL, wide", "{:+.1f} points on a linear SVM", 0, leads(suites.WIDE).mean())
    seconds = pd.concat([results[suite]["seconds"] for suite in (small, suites.REGRESSION)])
    ratio = _geometric_mean((seconds[OURS] / seconds[BOOSTING]).dropna())
    yield Target("AutoMKL, time of a fit", "{:.2f}x CatBoost", 1 / 3, ratio, ceiling=True)


def _common(frame: pd.DataFrame) -> pd.DataFrame:
    """The sets on which every method ran."""
    return frame[frame["score"].notna().all(axis=1)]


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def _measure(suite: Suite) -> str:
    return "R²" if suite.is_regression else "Accuracy (%)"


def _summary(suite: Suite, frame: pd.DataFrame) -> str:
    frame, digits = _common(frame), 3 if suite.is_regression else 2
    rows = []
    for method in suite.methods:
        score, lead = frame["score", method], frame["score", method] - frame["score", suite.rival]
        row = [method, f"{score.mean():.{digits}f}"]
        is_rival = method == suite.rival
        row.append("" if is_rival else f"{lead.mean():+.{digits}f} ± {lead.sem():.{digits}f}")
        if not suite.is_regression:
            has_loss = ("log_loss", method) in frame
            row.append(f"{frame['log_loss', method].mean():.3f}" if has_loss else "")
        rows.append([*row, seconds_text(_geometric_mean(frame["seconds", method]))])
    loss = [] if suite.is_regression else ["Log loss"]
    return table([f"Mean of {len(frame)} sets", _measure(suite), "Lead", *loss, "Fit"], rows)


def _by_set(suite: Suite, frame: pd.DataFrame) -> str:
    score = "{:.3f}" if suite.is_regression else "{:.1f}"
    columns = {method: _texts(frame["score", method], score) for method in suite.methods}
    if suite.is_regression:
        heading = f"In {trials.COVERAGE:.0%} intervals"
        columns[heading] = _texts(frame["coverage", OURS], "{:.1f}%")
    for figure, heading, form in [
        ("log_loss", "Log loss", "{:.3f}"),
        ("seconds", "Fit (s)", "{:.1f}"),
    ]:
        if (figure, suite.rival) in frame:
            ours, theirs = (_texts(frame[figure, each], form) for each in (OURS, suite.rival))
            columns[f"{heading}, {OURS} / {suite.rival}"] = ours + " / " + theirs
    return table([_measure(suite), *columns], pd.DataFrame(columns).itertuples())


def _texts(values: pd.Series, form: str) -> pd.Series:
    return values.map(lambda value: _NOT_RUN if np.isnan(value) else form.format(value))


def _noise_shares() -> pd.DataFrame:
    tables = suites.CLASSIFICATION.problems() + suites.REGRESSION.problems()
    chosen = suites.VIEWS.problems() + [each for each in tables if len(each.y) <= _MAX_NOISY_ROWS]
    return pd.DataFrame({problem.name: trials.noise_shares(problem) for problem in chosen}).T


def _noise_section(shares: pd.DataFrame) -> list[str]:
    header = ["Set", "The view's share", "Its columns' share", "Its columns called useful"]
    rows = [
        [name, f"{row['view']:.1f}%", f"{row['columns']:.1f}%", f"{row['useful']:.0f}"]
        for name, row in shares.iterrows()
    ]
    method = (
        f"Each set with views, and each table of up to {_MAX_NOISY_ROWS:,} rows, gains a view of "
        f"{NOISE_COLUMNS} columns of noise.\nThese are its shares of `view_importances_` and of "
        "`feature_importances_`."
    )
    return ["## A view of noise", method, table(header, rows)]


def _size_section(sizes: dict[tuple[int, int], trials.Figures]) -> list[str]:
    rows = [
        [
            f"{n_rows:,} x {n_columns:,}",
            seconds_text(figures["seconds"]),
            f"{figures['memory'] / 1e6:,.0f} MB",
            f"{figures['score']:.3f}",
        ]
        for (n_rows, n_columns), figures in sizes.items()
    ]
    method = "Friedman's first function, in which five columns matter. Its noise limits R² to 0.96."
    return ["## Size", method, table(["Rows x columns", "Fit", "Memory", "R²"], rows)]


def _draw(results: Results) -> None:
    shown = suites.CLASSIFICATION, suites.REGRESSION, suites.FULL_CLASSIFICATION
    with style.paper_style():
        figure = Figure(figsize=(10.5, 3.7))
        for axes, suite in zip(figure.subplots(1, len(shown)), shown, strict=True):
            _draw_suite(axes, suite, _common(results[suite]))
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=len(METHODS), fontsize=9)
        figure.supxlabel(f"Bars are standard errors of the difference from {BOOSTING}.", size=8)
        figure.savefig(FIGURE, dpi=120)


def _draw_suite(axes: Axes, suite: Suite, frame: pd.DataFrame) -> None:
    for method in suite.methods:
        index, scores = list(METHODS).index(method), frame["score", method]
        point = _geometric_mean(frame["seconds", method]), scores.mean()
        error, colour = (scores - frame["score", suite.rival]).sem(), style.colour(index)
        axes.vlines(point[0], point[1] - error, point[1] + error, colour, linewidth=0.8)
        axes.plot(*point, style.marker(index), color=colour, markersize=6, label=method)
    axes.set(title=f"{suite.title} ({len(frame)} sets)", ylabel=_measure(suite))
    axes.set(xscale="log", xlabel="Processor time of a fit (s)")
    axes.margins(x=0.15)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.grid()
