"""The look that all figures share."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from r2mkl.core.text import printable, shortened

# Okabe and Ito's colours, which the colour-blind can tell apart, with markers for grey print.
_COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#8C8C8C",
    "#7A4E1D",
    "#5B3C99",
)
_MARKERS = "os^vP<>X"
_PANELS_PER_ROW = 3
_WIDE_PANEL = 5.0  # inches; these go two to a row
_NOTE_CHARACTERS_PER_INCH = 19
_TITLE_CHARACTERS_PER_INCH = 15
_MAX_TITLE, _MAX_LABEL = 150, 40
# The first that is installed and has a character draws it. The outer two come with matplotlib.
_FONTS = (
    "DejaVu Sans",
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Arial Unicode MS"),
    "STIXGeneral",
)
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse the default Type 3 fonts
    "text.parse_math": False,  # a dollar sign in a name is text
}


class ReportFigure(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        with paper_style():
            self.savefig(file := io.BytesIO(), format="png", dpi=100)
        return file.getvalue()


@contextmanager
def paper_style() -> Iterator[None]:
    installed = get_font_names()
    fonts = {"font.family": [name for name in _FONTS if name in installed]}
    with matplotlib.style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        # A character that every font lacks is drawn as a box. The tables have the name itself.
        warnings.filterwarnings("ignore", r"Glyph \d+ |Matplotlib currently does not support")
        yield


def label(name: object) -> str:
    """Fit a user's name for something beside an axis or into a legend."""
    return shortened(str(name), _MAX_LABEL)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def panel_grid(
    titles: Sequence[str], height: float, width: float = 2.7, across: int | None = None
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a panel of `width` by `height` inches for each title."""
    across = min(len(titles), across or (_PANELS_PER_ROW if width < _WIDE_PANEL else 2))
    down = ceil(len(titles) / across)
    figure = ReportFigure(figsize=(max(6.0, 1.8 + width * across), 0.9 + height * down))
    line = int(width * _TITLE_CHARACTERS_PER_INCH)
    numbered = enumerate((textwrap.fill(shortened(each, _MAX_TITLE), line) for each in titles), 1)
    return figure, [figure.add_subplot(down, across, at, title=title) for at, title in numbered]


def caption(figure: Figure, title: str, notes: Sequence[str]) -> None:
    """Add a title above and small print below, wrapped to the figure's width.

    The figure's label keeps the small print unwrapped, for whoever sets it in other type.
    """
    width = int(figure.get_figwidth() * _NOTE_CHARACTERS_PER_INCH)
    figure.set_label(small_print := printable(" ".join(notes)))
    figure.suptitle(textwrap.fill(shortened(title, _MAX_TITLE), width * 2 // 3))
    figure.supxlabel(textwrap.fill(small_print, width), x=0.01, ha="left", size=6.5, color="0.3")
