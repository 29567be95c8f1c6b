import warnings

import pytest
from matplotlib.figure import Figure

from r2mkl.report import style


def draw(text, folder):
    with style.paper_style(), warnings.catch_warnings(action="error"):
        figure = Figure(figsize=(1, 1))
        figure.text(0, 0, text)
        style.save(figure, folder / "figure")


def test_a_character_that_the_first_font_lacks_comes_from_another(tmp_path, monkeypatch):
    draw("の", tmp_path)
    monkeypatch.setattr(style, "_FONTS", ["DejaVu Sans", "Not Installed"])
    with pytest.raises(UserWarning, match="missing from"):
        draw("の", tmp_path)
