"""Accuracy as a picture: curves along a numeric sweep, and otherwise one point per classifier."""

from math import ceil

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from r2mkl.report.style import caption, colour, marker
from r2mkl.report.summary import Summary, spread
from r2mkl.report.table import axis_label

_AXIS_TITLES = {
    "n_layers": "Layers",
    "n_codes": "Codebook size",
    "max_features": "Features allowed",
}
_ACCURACY = "Test accuracy (%)"
_PANELS_PER_ROW = 3
_MAX_MARKED_POINTS = 15
_MAX_BANDS = 4


def accuracy_figure(summary: Summary) -> Figure:
    """The numeric axis with the most values runs along x; other axes get a panel per value."""
    rows = summary.rows.assign(spread=spread(summary.rows))
    rows["published_percent"] = rows["published_percent"].astype(float)
    numeric = [axis for axis in summary.axes if _is_a_scale(rows[axis])]
    x = max(numeric, key=lambda axis: rows[axis].nunique(), default=None)
    panels = _panels(rows, [axis for axis in summary.axes if axis != x])
    names = list(rows["classifier"].unique())

    across = min(len(panels), _PANELS_PER_ROW)
    down = ceil(len(panels) / across)
    height = 3.0 if x else 0.7 + 0.3 * len(names)
    figure = Figure(figsize=(3.2 + 2.8 * across, 0.9 + height * down))
    for index, (title, panel) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(down, across, index, title=title)
        if x:
            _draw_curves(axes, panel, x, names, summary.published_per_point)
        else:
            _draw_points(axes, panel, names)
    _add_legend(figure, names if x else [], rows["published_percent"].notna().any(), summary, x)
    has_spread = not x or len(names) <= _MAX_BANDS
    caption(figure, summary.title, [summary.spread_note] * has_spread + summary.provenance)
    return figure


def _is_a_scale(values: pd.Series) -> bool:
    return is_numeric_dtype(values) and not is_bool_dtype(values) and values.nunique() > 1


def _panels(rows: pd.DataFrame, axes: list[str]) -> dict[str, pd.DataFrame]:
    if not axes:
        return {"": rows}
    return {
        ", ".join(
            f"{axis}: {axis_label(axis, value)}" for axis, value in zip(axes, point, strict=True)
        ): panel
        for point, panel in rows.groupby(axes, dropna=False, sort=False)
    }


def _draw_points(axes: Axes, rows: pd.DataFrame, names: list[str]) -> None:
    for row in rows.itertuples():
        at = names.index(row.classifier)
        axes.errorbar(
            row.accuracy_percent, at, xerr=row.spread, fmt="o", color=colour(at), capsize=3
        )
        axes.plot(row.published_percent, at, "D", color="0.2", markerfacecolor="none", markersize=6)
        if row.n_runs:
            label = f"{row.accuracy_percent:.1f}"
            place = (row.accuracy_percent, at)
            axes.annotate(label, place, (0, 6), textcoords="offset points", ha="center", size=8)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.7), xlabel=_ACCURACY)
    axes.grid(axis="x")


def _draw_curves(
    axes: Axes, rows: pd.DataFrame, x: str, names: list[str], published_per_point: bool
) -> None:
    for name, own in rows.groupby("classifier", sort=False):
        index = names.index(name)
        curve = own.dropna(subset=x).sort_values(x)
        if curve.empty:  # the axis does not apply to this classifier
            axes.axhline(own["accuracy_percent"].iloc[0], color=colour(index), linewidth=1)
        at, mean = curve[x].astype(float), curve["accuracy_percent"]
        shape = marker(index) if len(curve) <= _MAX_MARKED_POINTS else ""
        axes.plot(at, mean, color=colour(index), marker=shape)
        if len(names) <= _MAX_BANDS:
            low, high = mean - curve["spread"], mean + curve["spread"]
            axes.fill_between(at, low, high, color=colour(index), alpha=0.15, linewidth=0)
        if published_per_point and not curve.empty:
            axes.plot(
                at,
                curve["published_percent"],
                "D:",
                color=colour(index),
                markerfacecolor="none",
                linewidth=0.8,
            )
        else:
            for level in own["published_percent"].dropna().unique():
                axes.axhline(level, color=colour(index), linestyle=":", linewidth=0.8)
    _scale_x(axes, rows[x].dropna())
    axes.set(xlabel=_AXIS_TITLES.get(x, x), ylabel=_ACCURACY)
    axes.grid(axis="y")


def _scale_x(axes: Axes, values: pd.Series) -> None:
    distinct = values.drop_duplicates().astype(float)
    if len(distinct) <= _MAX_MARKED_POINTS and 0 < 10 * distinct.min() < distinct.max():
        axes.set_xscale("log")
        axes.set_xticks(distinct, [f"{value:g}" for value in distinct])
        axes.minorticks_off()
    else:
        axes.xaxis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=all(distinct % 1 == 0))
        )


def _add_legend(
    figure: Figure, names: list[str], has_published: bool, summary: Summary, x: str | None
) -> None:
    marked = x is not None and summary.rows[x].nunique() <= _MAX_MARKED_POINTS
    handles = [
        Line2D([], [], color=colour(index), marker=marker(index) if marked else "", label=name)
        for index, name in enumerate(names)
    ]
    if has_published:
        shape = "D" if not x or summary.published_per_point else ""
        handles.append(
            Line2D(
                [],
                [],
                color="0.2",
                linestyle=":" if x else "",
                marker=shape,
                markerfacecolor="none",
                label="published",
            )
        )
    if handles:
        figure.legend(handles=handles, loc="outside right center")
