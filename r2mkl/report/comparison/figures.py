"""A comparison's scores and the effects of its views, as points with intervals."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from r2mkl.report.comparison.contrasts import Comparison, Question, Verdict
from r2mkl.report.comparison.roles import Role
from r2mkl.report.comparison.tables import difference_title
from r2mkl.report.figures.style import caption, colour, label, marker, panel_grid
from r2mkl.report.intervals import Interval
from r2mkl.report.summary import Summary

_LOOKS = {Role.METHOD: 0, Role.SINGLE: 2, Role.DROPPED: 1, Role.BASELINE: 7}
_MOST_PANELS = 4


def scores_figure(comparison: Comparison, summary: Summary) -> Figure:
    """A panel for each metric, with the baseline's score as a line."""
    rows, shown = comparison.models, comparison.by_measure[:_MOST_PANELS]
    figure, all_axes = panel_grid([""] * len(shown), 0.8 + 0.2 * len(rows), 1.6, len(shown))
    for axes, splits in zip(all_axes, shown, strict=True):
        for at, row in enumerate(rows):
            if splits.has(row.name):
                _draw_interval(axes, at, score := splits.score(row.name), _LOOKS[row.role])
                if row.role is Role.BASELINE:
                    axes.axvline(score.estimate, color="0.55", linestyle=":", linewidth=1)
        names = [label(row.name) + ("" if splits.ran(row.name) else " (failed)") for row in rows]
        _name_rows(axes, names)
        axes.tick_params(labelleft=axes is all_axes[0])
        measure = splits.measure
        axes.set_title(measure.with_unit(measure.title))
        axes.set_xlabel("less is better" if measure.metric.sign < 0 else "")
    keys = {
        role: Line2D([], [], color=colour(_LOOKS[role]), marker=marker(_LOOKS[role]))
        for role in dict.fromkeys(row.role for row in rows)
    }
    figure.legend(keys.values(), keys, loc="outside right center")
    caption(figure, summary.title, [comparison.main.note, *summary.averaging, *summary.provenance])
    return figure


def views_figure(comparison: Comparison, summary: Summary) -> Figure | None:
    combining, dropping = map(comparison.contrasts, (Question.COMBINING, Question.DROPPING))
    panels = {}
    if combining:
        title = f"{combining[0].first.name} over each view alone"
        panels[title] = combining, [test.second.view for test in combining]
    if dropping:
        panels["Effect of dropping a view"] = dropping, [test.first.name for test in dropping]
    if not panels:
        return None
    height = 0.7 + 0.24 * max(len(combining), len(dropping))
    figure, all_axes = panel_grid(list(panels), height, width=3.0)
    for axes, (tests, names) in zip(all_axes, panels.values(), strict=True):
        for at, test in enumerate(tests):
            is_clear = test.outcome is not Verdict.UNCLEAR
            _draw_interval(axes, at, test.difference, look=0, is_filled=is_clear)
        axes.axvline(0, color="0.2", linewidth=0.8)
        _name_rows(axes, list(map(label, names)))
        axes.set_xlabel(f"Change in {difference_title(tests[0].measure)}")
    note = (
        "Mean paired differences with 95% intervals. A point is filled if the difference "
        "is still clear after the adjustment for several tests."
    )
    caption(figure, summary.title, [note, *summary.provenance])
    return figure


def _draw_interval(
    axes: Axes, at: int, interval: Interval, look: int, is_filled: bool = True
) -> None:
    tint = colour(look)
    axes.plot([interval.low, interval.high], [at, at], color=tint)
    face = tint if is_filled else "white"
    axes.plot(interval.estimate, at, marker(look), color=tint, markerfacecolor=face, markersize=5)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
    axes.grid(color="0.93")
