"""Accuracy as a picture: curves along a numeric sweep, and otherwise one point per classifier."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from r2mkl.report.style import caption, colour, marker, panel_grid
from r2mkl.report.summary import Summary, spread
from r2mkl.report.table import axis_label

_AXIS_TITLES = {
    "n_layers": "Layers",
    "n_codes": "Codebook size",
    "max_features": "Features allowed",
}
_ACCURACY = "Test accuracy (%)"
_MAX_MARKED_POINTS = 15
_MAX_OVERLAID = 4  # more classifiers than this leave no room for bands or published curves
_PUBLISHED: dict[str, Any] = {"linestyle": ":", "linewidth": 0.9, "markerfacecolor": "none"}


def accuracy_figure(summary: Summary) -> Figure:
    """The numeric axis with the most values runs along x, and any other gets a panel per value."""
    rows = summary.rows.assign(spread=spread(summary.rows)).astype({"published_percent": float})
    numeric = [axis for axis in summary.axes if _is_a_scale(rows[axis])]
    x = max(numeric, key=lambda axis: rows[axis].nunique(), default=None)
    names = list(rows["classifier"].unique())
    crowded = x is not None and len(names) > _MAX_OVERLAID
    if x is None:
        figure = _points_figure(rows, names, summary.axes)
    else:
        panels = _panels(rows, [axis for axis in summary.axes if axis != x])
        panels = _published_apart(panels) if crowded else panels
        figure = _curves_figure(panels, names, x, summary.published_per_point)
    caption(figure, summary.title, [summary.spread_note] * (not crowded) + summary.provenance)
    return figure


def _is_a_scale(values: pd.Series) -> bool:
    return is_numeric_dtype(values) and not is_bool_dtype(values) and values.nunique() > 1


def _panels(rows: pd.DataFrame, axes: list[str]) -> dict[str, pd.DataFrame]:
    if not axes:
        return {"": rows}
    return {
        ", ".join(
            f"{a} {axis_label(a, value)}" for a, value in zip(axes, point, strict=True)
        ): panel
        for point, panel in rows.groupby(axes, dropna=False, sort=False)
    }


def _published_apart(panels: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    apart = {}
    for title, rows in panels.items():
        ours = rows.assign(spread=np.nan, published_percent=np.nan)
        theirs = ours.assign(accuracy_percent=rows["published_percent"])
        apart[f"Our means {title}".strip()] = ours
        if theirs["accuracy_percent"].notna().any():
            apart[f"Published {title}".strip()] = theirs
    return apart


def _points_figure(rows: pd.DataFrame, names: list[str], swept: list[str]) -> Figure:
    figure, (axes,) = panel_grid([""], height=0.7 + 0.3 * len(rows))
    labels = []
    for at, row in enumerate(rows.to_dict("records")):
        mean, tint = row["accuracy_percent"], colour(names.index(row["classifier"]))
        axes.errorbar(mean, at, xerr=row["spread"], fmt="o", color=tint, capsize=3)
        axes.annotate(f"{mean:.1f}", (mean, at), (0, 6), textcoords="offset points", ha="center")
        settings = [f"{axis} {row[axis]}" for axis in swept if pd.notna(row[axis])]
        labels.append(", ".join([row["classifier"], *settings]) + " (failed)" * (not row["n_runs"]))
    if rows["published_percent"].notna().any():
        hollow: dict[str, Any] = _PUBLISHED | {"linestyle": "", "color": "0.2", "markersize": 6}
        axes.plot(
            rows["published_percent"], range(len(rows)), marker="D", label="published", **hollow
        )
        figure.legend(loc="outside right center")
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.7), xlabel=_ACCURACY)
    axes.grid(axis="x")
    return figure


def _curves_figure(
    panels: dict[str, pd.DataFrame], names: list[str], x: str, published_per_point: bool
) -> Figure:
    figure, all_axes = panel_grid(list(panels), height=3.0)
    handles = {}
    for axes, rows in zip(all_axes, panels.values(), strict=True):
        axes.sharey(all_axes[0])
        for name, own in rows.groupby("classifier", sort=False):
            handles[name] = _draw_curve(axes, own, x, names.index(name), published_per_point)
        _scale_x(axes, rows[x].dropna())
        axes.set(xlabel=_AXIS_TITLES.get(x, x), ylabel=_ACCURACY)
        axes.grid(axis="y")
    if any(rows["published_percent"].notna().any() for rows in panels.values()):
        shape = "D" if published_per_point else ""
        handles["published"] = Line2D([], [], color="0.2", marker=shape, **_PUBLISHED)
    figure.legend(handles.values(), handles.keys(), loc="outside right center")
    return figure


def _draw_curve(
    axes: Axes, rows: pd.DataFrame, x: str, index: int, published_per_point: bool
) -> Line2D:
    curve, tint = rows.dropna(subset=x).sort_values(x), colour(index)
    at, mean = curve[x].astype(float), curve["accuracy_percent"]
    if curve.empty:  # the axis does not concern this classifier
        line = axes.axhline(
            rows["accuracy_percent"].iloc[0], color=tint, linestyle="--", linewidth=1
        )
    else:
        shape = marker(index) if len(curve) <= _MAX_MARKED_POINTS else ""
        (line,) = axes.plot(at, mean, color=tint, marker=shape)
        low, high = mean - curve["spread"], mean + curve["spread"]
        axes.fill_between(at, low, high, color=tint, alpha=0.15, linewidth=0)
    if published_per_point and not curve.empty:
        axes.plot(at, curve["published_percent"], color=tint, marker="D", **_PUBLISHED)
    else:
        for level in rows["published_percent"].dropna().unique():
            axes.axhline(level, color=tint, **_PUBLISHED)
    return line


def _scale_x(axes: Axes, values: pd.Series) -> None:
    distinct = values.drop_duplicates().astype(float)
    if len(distinct) <= _MAX_MARKED_POINTS and 0 < 15 * distinct.min() < distinct.max():
        axes.set_xscale("log")
        axes.set_xticks(distinct, [f"{value:g}" for value in distinct])
        axes.minorticks_off()
    else:
        whole = all(distinct % 1 == 0)
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole))
