import warnings

import pytest
from matplotlib.figure import Figure

from r2mkl.report.figures import style


def draw(text):
    with style.paper_style(), warnings.catch_warnings(action="error"):
        figure = Figure(figsize=(1, 1))
        figure.text(0, 0, text)
        figure.draw_without_rendering()


def test_a_character_that_the_first_font_lacks_comes_from_another(monkeypatch):
    draw("の")
    monkeypatch.setattr(style, "_FONTS", ["DejaVu Sans", "Not Installed"])
    with pytest.raises(UserWarning, match="missing from"):
        draw("の")
