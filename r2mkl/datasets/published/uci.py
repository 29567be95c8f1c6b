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
from r2mkl.core.errors import InputError
from r2mkl.core.files.decoding import decode
from r2mkl.core.parameters import check_value
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download

_LABEL = "class"


@dataclass(frozen=True)
class _FileSpec:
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
_SPECS = {
    "ionosphere": _FileSpec(
        [*(f"pulse{n}_{part}" for n in range(1, 18) for part in ("real", "imaginary")), _LABEL],
        n_rows=351,
        classes={"b": "bad", "g": "good"},
        digest="cba679826c3d39cb",
    ),
    "musk": _FileSpec(
        ["molecule", "conformation", *(f"f{n}" for n in range(1, 167)), _LABEL],
        n_rows=476,
        classes={"0.": "non-musk", "1.": "musk"},
        digest="b453287873005cea",
        text_columns=["molecule", "conformation"],
    ),
    "parkinsons": _FileSpec(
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
    "sonar": _FileSpec(
        [*(f"band{n}" for n in range(1, 61)), _LABEL],
        n_rows=208,
        classes={"M": "mine", "R": "rock"},
        digest="53305fb2f0d82677",
    ),
    "wpbc": _FileSpec(
        ["id", _LABEL, "time", *_WPBC_MEASUREMENTS],
        n_rows=198,
        classes={"N": "nonrecurrent", "R": "recurrent"},
        digest="6bfba75a9f249b12",
        may_be_missing="lymph_nodes",
    ),
}


def ionosphere() -> Dataset:
    """UCI Ionosphere: 351 radar returns x 34 features, of which the second is constant.

    The file ionosphere.data belongs in $R2MKL_DATA/uci, and is downloaded when absent. A copy whose
    values differ from the original's gets a caveat.
    """
    return _load("ionosphere")[0]


def sonar() -> Dataset:
    """UCI Sonar: 208 echoes of mines and rocks x 60 frequency bands.

    The file sonar.all-data belongs in $R2MKL_DATA/uci, and is downloaded when absent. A copy whose
    values differ from the original's gets a caveat.
    """
    return _load("sonar")[0]


def musk(groups: Literal["molecule"] | None = "molecule") -> Dataset:
    """UCI Musk: 476 conformations of 92 molecules x 166 features.

    The file clean1.data or clean1.data.Z belongs in $R2MKL_DATA/uci, and is downloaded when absent.
    A copy whose values differ from the original's gets a caveat.

    Parameters
    ----------
    groups : "molecule" or None
        Whether every split keeps a molecule's conformations together. None splits rows at random,
        as published tables do, which flatters every score.
    """
    check_value(musk, "groups", groups)
    dataset, cells = _load("musk")
    return _grouped(dataset, cells["molecule"], groups)


def parkinsons(groups: Literal["person"] | None = "person") -> Dataset:
    """UCI Parkinsons: 195 voice recordings of 32 people x 22 features.

    The file parkinsons.data belongs in $R2MKL_DATA/uci, and is downloaded when absent. A copy whose
    values differ from the original's gets a caveat.

    Parameters
    ----------
    groups : "person" or None
        Whether every split keeps a person's recordings together. None splits rows at random, as
        published tables do, which flatters every score.
    """
    check_value(parkinsons, "groups", groups)
    dataset, cells = _load("parkinsons")
    return _grouped(dataset, [name.rpartition("_")[0] for name in cells["name"]], groups)


def wpbc(id_and_time: bool = False) -> Dataset:
    """UCI Wisconsin Prognostic Breast Cancer: 194 patients x 32 measurements.

    The file wpbc.data belongs in $R2MKL_DATA/uci, and is downloaded when absent. A copy whose
    values differ from the original's gets a caveat. The four rows without a lymph node status
    (lines 7, 29, 86 and 197) are left out.

    Parameters
    ----------
    id_and_time : bool
        Whether the patient's ID, and the time to recurrence or to the last check-up, are features
        too, as in the published count of 34. That time leaks the label.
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
    spec, path = _SPECS[name], _locate(name)
    try:
        rows = _parse(path, spec)
    except InputError as error:
        raise InputError(f"{error}. Delete the file to have it downloaded again.") from error
    cells: dict[str, Sequence[str]] = dict(zip(spec.columns, zip(*rows, strict=True), strict=True))
    names = tuple(column for column in cells if column not in (_LABEL, *spec.text_columns))
    X = np.column_stack([list(map(_number, cells[column])) for column in names])
    y = np.array([spec.classes[cell] for cell in cells[_LABEL]])
    caveat = "" if _digest(X, y) == spec.digest else f"{path.name} differs from the original"
    files = [path, path.parent]
    data = Dataset(X, y, feature_names=names, published_test_size=0.3, caveat=caveat, files=files)
    return data, cells


def _locate(name: str) -> Path:
    entry = catalogue()[name]
    uncompressed = entry.folder / entry.file_name.removesuffix(".Z")
    return uncompressed if uncompressed.exists() else download(entry, entry.folder)


def _parse(path: Path, spec: _FileSpec) -> list[list[str]]:
    lines = [(n, line) for n, line in enumerate(_read_lines(path), start=1) if line.strip()]
    rows = []
    for number, line in lines[spec.has_header :]:
        rows.append([cell.strip() for cell in line.split(",")])
        if problem := _problem(rows[-1], spec):
            raise InputError(f"{path}, line {number}: {problem}")
    if len(rows) != spec.n_rows:
        last = lines[-1][0] if lines else 1
        raise InputError(f"{path} ends at line {last} with {len(rows)} rows, not {spec.n_rows}")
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


def _problem(row: list[str], spec: _FileSpec) -> str | None:
    if len(row) != len(spec.columns):
        return f"{len(row)} cells, not {len(spec.columns)}"
    for column, cell in zip(spec.columns, row, strict=True):
        if column == _LABEL:
            if cell not in spec.classes:
                return f"the class is {cell!r}, not one of {list(spec.classes)}"
        elif not (
            column in spec.text_columns
            or math.isfinite(_number(cell))
            or (cell == "?" and column == spec.may_be_missing)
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
