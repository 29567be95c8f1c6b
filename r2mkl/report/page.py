"""One HTML page that holds a whole report, and needs no other file, script or network."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import jinja2
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from r2mkl.core.text import printable
from r2mkl.report.table import Table

_DPI, _MOST_PIXELS = 170, 1700  # across
_SCREEN_DPI = 110  # at which a figure's type is about as large as the page's small print
_COLOURS = 96
_MOST_PNG_BYTES = 90_000  # beyond, the picture is more like a photograph, which JPEG suits
_TITLES = {
    "accuracy": "The scores at a glance.",
    "boundaries": "Decision boundaries.",
    "class_weight_maps": "Where each class's weight lies.",
    "codebook": "The codebook.",
    "confusion": "Which classes are confused.",
    "kernel_weights": "Which kernels got the weight.",
    "objective_surface": "The objective, and the optimiser's path.",
    "prediction_time": "Score and prediction time.",
    "views": "What the views add.",
    "weight_maps": "Where the weight lies.",
}


@dataclass(frozen=True)
class Picture:
    """`width` and `height` are in the page's pixels."""

    title: str
    note: str
    uri: str
    width: int
    height: int

    @classmethod
    def of(cls, name: str, figure: Figure) -> Self:
        """Use up a figure that has been saved: the page sets its caption as text."""
        figure.set_layout_engine("none")
        for text in figure.texts:
            text.set_visible(False)
        dpi, pixels = min(_DPI, _MOST_PIXELS / figure.get_figwidth()), io.BytesIO()
        figure.savefig(pixels, format="tiff", dpi=dpi)
        image = Image.open(pixels).convert("RGB")
        image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), 4, "white")
        width, height = (round(side * _SCREEN_DPI / dpi) for side in image.size)
        return cls(_TITLES.get(name, name), str(figure.get_label()), _uri(image), width, height)


def _uri(image: Image.Image) -> str:
    # Of Pillow's methods, this one keeps thin lines in their colours, and white as white.
    palette = image.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    png, jpeg = io.BytesIO(), io.BytesIO()
    palette.save(png, "png", optimize=True)
    kind, content = "png", png.getvalue()
    if len(content) > _MOST_PNG_BYTES:
        image.save(jpeg, "jpeg", quality=60, optimize=True)
        if len(jpeg.getvalue()) < len(content):
            kind, content = "jpeg", jpeg.getvalue()
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Table | Picture]


@dataclass(frozen=True)
class Page:
    """`protocol` has paragraphs by topic, and `config` is the text of the config's file."""

    title: str
    name: str
    finding: str
    caveats: Sequence[str]
    sections: Sequence[Section]
    protocol: Mapping[str, Sequence[str]]
    classifiers: Table | None
    config: str

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("r2mkl.report", "templates"),
            autoescape=True,
            finalize=lambda value: printable(value) if type(value) is str else value,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        return environment.get_template("page.html").render(vars(self))
