"""A report's figures as finished files, which a run takes from the cache if it has seen them."""

import io
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from r2mkl.core.folders import shipped
from r2mkl.experiment.cache.keys import digest, installation
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.results.files import Results
from r2mkl.report.figures.requested import title_of
from r2mkl.report.page import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 200
_DIFFERS_BETWEEN_RUNS = ("finished", "seconds", "tasks_computed", "peak_memory_gb")


@dataclass(frozen=True)
class Drawings:
    """Finished figures: `files` by file name, and `pictures` as the page shows them."""

    files: dict[str, bytes]
    pictures: dict[str, Picture]

    @classmethod
    def of(cls, figures: Iterable[tuple[str, "Figure"]]) -> Self:
        from r2mkl.report.figures import style  # loads matplotlib

        files: dict[str, bytes] = {}
        pictures = {}
        with style.paper_style():
            for name, figure in figures:
                image, note = _pixels(figure), str(figure.get_label())
                figure.set_layout_engine("none")  # laying it out again takes as long as drawing
                files |= {f"{name}.png": _png(image), f"{name}.pdf": _pdf(figure)}
                pictures[name] = Picture.of(title_of(name), note, image, _DPI)
        return cls(files, pictures)

    @classmethod
    def cached(
        cls, figures: Iterable[tuple[str, "Figure"]], results: Results, cache: Cache
    ) -> Self:
        """Go through `figures`, which show `results`, only if the cache lacks their drawings."""
        if (entry := cache.find(key := _key(results))) is None:
            cache.write(key, entry := cls.of(figures)._entry())
        files = {name: content.tobytes() for name, content in entry.items()}
        pictures = json.loads(files.pop("pictures"))
        return cls(files, {name: Picture(**fields) for name, fields in pictures.items()})

    def _entry(self) -> Entry:
        pictures = json.dumps({name: asdict(each) for name, each in self.pictures.items()})
        files = self.files | {"pictures": pictures.encode()}
        return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}


def _pixels(figure: "Figure") -> Image.Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure.set_dpi(_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "png", dpi=(_DPI, _DPI))
    return file.getvalue()


def _pdf(figure: "Figure") -> bytes:
    """Leave out the date, so that the same results give the same bytes."""
    figure.savefig(file := io.BytesIO(), format="pdf", dpi=_DPI, metadata={"CreationDate": None})
    return file.getvalue()


def _key(results: Results) -> str:
    record = results.record | dict.fromkeys(_DIFFERS_BETWEEN_RUNS)
    tables = [each.to_csv() for each in (results.table, results.permutations) if each is not None]
    nested = results.cross_validation and _key(results.cross_validation)
    arrays = [results.panels, results.predictions, results.weights, results.backdrops, nested]
    published = (shipped("data") / "published.yaml").read_text(encoding="utf-8")
    config = repr(results.config)  # its order is that of the panels, and a digest would ignore it
    return digest(installation(), version("matplotlib"), published, config, record, tables, arrays)
