"""The five UCI sets of the feature-selection tables, read from their original files."""

import hashlib
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import ncompress
import numpy as np

from r2mkl.core import limits
from r2mkl.core.decoding import decode
from r2mkl.core.errors import InputError
from r2mkl.core.parameters import check_value
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download

_LABEL = "class"


@dataclass(frozen=True)
class _Layout:
    """What a file must look like.

    Copies differ in their line ends and compression, so `digest` covers the parsed values.
    """

    columns: Sequence[str]
    n_rows: int
    classes: dict[str, str]
    digest: str
    text_columns: Sequence[str] = ()
    has_header: bool = False
    may_be_missing: str | None = None


_NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)
_WPBC_MEASUREMENTS = (
    *(f"{name}_{summary}" for summary in ("mean", "se", "worst") for name in _NUCLEUS),
    *("tumor_size", "lymph_nodes"),
)
_LAYOUTS = {
    "ionosphere": _Layout(
        [*(f"pulse{n}_{part}" for n in range(1, 18) for part in ("real", "imaginary")), _LABEL],
        n_rows=351,
        classes={"b": "bad", "g": "good"},
        digest="cba679826c3d39cb",
    ),
    "musk": _Layout(
        ["molecule", "conformation", *(f"f{n}" for n in range(1, 167)), _LABEL],
        n_rows=476,
        classes={"0.": "non-musk", "1.": "musk"},
        digest="b453287873005cea",
        text_columns=["molecule", "conformation"],
    ),
    "parkinsons": _Layout(
        [
            *("name", "MDVP:Fo(Hz)", "MDVP:Fhi(Hz)", "MDVP:Flo(Hz)", "MDVP:Jitter(%)"),
            *("MDVP:Jitter(Abs)", "MDVP:RAP", "MDVP:PPQ", "Jitter:DDP", "MDVP:Shimmer"),
            *("MDVP:Shimmer(dB)", "Shimmer:APQ3", "Shimmer:APQ5", "MDVP:APQ", "Shimmer:DDA"),
            *("NHR", "HNR", _LABEL, "RPDE", "DFA", "spread1", "spread2", "D2", "PPE"),
        ],
        n_rows=195,
        classes={"0": "healthy", "1": "parkinsons"},
        digest="dd2aa7fd472fd853",
        text_columns=["name"],
        has_header=True,
    ),
    "sonar": _Layout(
        [*(f"band{n}" for n in range(1, 61)), _LABEL],
        n_rows=208,
        classes={"M": "mine", "R": "rock"},
        digest="53305fb2f0d82677",
    ),
    "wpbc": _Layout(
        ["id", _LABEL, "time", *_WPBC_MEASUREMENTS],
        n_rows=198,
        classes={"N": "nonrecurrent", "R": "recurrent"},
        digest="6bfba75a9f249b12",
        may_be_missing="lymph_nodes",
    ),
}


def ionosphere() -> Dataset:
    """351 radar returns x 34 features, of which the second is constant."""
    return _load("ionosphere")[0]


def sonar() -> Dataset:
    """208 echoes x 60 frequency bands."""
    return _load("sonar")[0]


def musk(groups: Literal["molecule"] | None = "molecule") -> Dataset:
    """476 conformations x 166 features, of 92 molecules, whose rows a split keeps together."""
    check_value(musk, "groups", groups)
    dataset, cells = _load("musk")
    return _grouped(dataset, cells["molecule"], groups)


def parkinsons(groups: Literal["person"] | None = "person") -> Dataset:
    """195 recordings x 22 features, of 32 people, whose rows a split keeps together."""
    check_value(parkinsons, "groups", groups)
    dataset, cells = _load("parkinsons")
    return _grouped(dataset, [name.rpartition("_")[0] for name in cells["name"]], groups)


def wpbc(id_and_time: bool = False) -> Dataset:
    """The 194 of 198 patients whose lymph node status is known, x 32 measurements.

    The published tables count 34, which takes in the patient's ID and the time to recurrence or to
    the last check-up. That time leaks the label; `id_and_time=True` adds both.
    """
    dataset, _ = _load("wpbc")
    complete = ~np.isnan(np.asarray(dataset.X)).any(axis=1)
    dataset = replace(dataset, X=dataset.X[complete], y=dataset.y[complete])
    if id_and_time:
        return dataset
    caveat = "; ".join(filter(None, [dataset.caveat, "without the ID and time columns"]))
    return replace(dataset, X=dataset.X[:, 2:], feature_names=_WPBC_MEASUREMENTS, caveat=caveat)


def _grouped(dataset: Dataset, owners: Sequence[str], groups: str | None) -> Dataset:
    return dataset if groups is None else replace(dataset, groups=np.array(owners))


def _load(name: str) -> tuple[Dataset, dict[str, Sequence[str]]]:
    """Return every row, with NaN for a missing value, and the file's cells by column."""
    layout, path = _LAYOUTS[name], _locate(name)
    try:
        rows = _parse(path, layout)
    except InputError as error:
        raise InputError(f"{error}. Delete the file to have it downloaded again.") from error
    cells: dict[str, Sequence[str]] = dict(
        zip(layout.columns, zip(*rows, strict=True), strict=True)
    )
    names = tuple(column for column in cells if column not in (_LABEL, *layout.text_columns))
    X = np.column_stack([list(map(_number, cells[column])) for column in names])
    y = np.array([layout.classes[cell] for cell in cells[_LABEL]])
    caveat = "" if _digest(X, y) == layout.digest else f"{path.name} differs from the original"
    return Dataset(X, y, feature_names=names, published_test_size=0.3, caveat=caveat), cells


def _locate(name: str) -> Path:
    entry = catalogue()[name]
    uncompressed = entry.folder / entry.file_name.removesuffix(".Z")
    return uncompressed if uncompressed.exists() else download(entry, entry.folder)


def _parse(path: Path, layout: _Layout) -> list[list[str]]:
    lines = [(n, line) for n, line in enumerate(_read_lines(path), start=1) if line.strip()]
    rows = []
    for number, line in lines[layout.has_header :]:
        rows.append([cell.strip() for cell in line.split(",")])
        if problem := _problem(rows[-1], layout):
            raise InputError(f"{path}, line {number}: {problem}")
    if len(rows) != layout.n_rows:
        last = lines[-1][0] if lines else 1
        raise InputError(f"{path} ends at line {last} with {len(rows)} rows, not {layout.n_rows}")
    return rows


def _read_lines(path: Path) -> list[str]:
    try:
        limits.require_size(path.stat().st_size, limits.TEXT_BYTES, "it", "fetch it again")
        content = _uncompress(path.read_bytes()) if path.suffix == ".Z" else path.read_bytes()
        return decode(content, remedy="it is damaged").split("\n")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _uncompress(packed: bytes) -> bytes:
    unpacked = _LimitedBuffer()
    ncompress.decompress(packed, unpacked)
    return unpacked.getvalue()


class _LimitedBuffer(io.BytesIO):
    """A .Z file does not declare its size, so the limit is checked as it is unpacked."""

    def write(self, data: Any, /) -> int:
        limits.require_size(self.tell(), limits.TEXT_BYTES, "its text", "fetch it again")
        return super().write(data)


def _problem(row: list[str], layout: _Layout) -> str | None:
    if len(row) != len(layout.columns):
        return f"{len(row)} cells, not {len(layout.columns)}"
    for column, cell in zip(layout.columns, row, strict=True):
        if column == _LABEL:
            if cell not in layout.classes:
                return f"the class is {cell!r}, not one of {list(layout.classes)}"
        elif not (
            column in layout.text_columns
            or math.isfinite(_number(cell))
            or (cell == "?" and column == layout.may_be_missing)
        ):
            return f"{column} is {cell!r}, not a number"
    return None


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _digest(X: Array, y: Array) -> str:
    return hashlib.sha256(repr((X.tolist(), y.tolist())).encode()).hexdigest()[:16]
