"""UCI Multiple Features: handwritten digits, each described in six ways."""

from dataclasses import replace
from math import isclose
from typing import NamedTuple

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.core.types import Floats
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.reading import read_sheet


class _View(NamedTuple):
    """A view's file. Copies differ in spacing and rounding, so `signature` is the checksum."""

    file_name: str
    width: int
    signature: float


_VIEWS = {
    "fourier": _View("mfeat-fou", 76, 0.1338654),
    "profiles": _View("mfeat-fac", 216, 318.6807),
    "karhunen_loeve": _View("mfeat-kar", 64, 1.785478),
    "pixels": _View("mfeat-pix", 240, 2.991294),
    "zernike": _View("mfeat-zer", 47, 87.66384),
    "morphology": _View("mfeat-mor", 6, 1013.614),
}
_DIGITS = np.repeat(list("0123456789"), 200)
_ROUNDING = 1e-5


def mfeat() -> Dataset:
    """UCI Multiple Features: 2,000 handwritten digits x 649 features, in six views.

    The views are fourier, profiles, karhunen_loeve, pixels, zernike and morphology. The files
    mfeat-fou to mfeat-mor belong in $R2MKL_DATA/mfeat, and are downloaded when absent. Their shapes
    and a weighted mean are checked in place of their bytes.
    """
    blocks, views, altered = [], {}, []
    names: list[str] = []
    for name, view in _VIEWS.items():
        blocks.append(_read(view))
        views[name] = list(range(len(names), len(names) + view.width))
        names += [f"{name}:{number}" for number in range(1, view.width + 1)]
        if not isclose(_signature(blocks[-1]), view.signature, rel_tol=_ROUNDING):
            altered.append(view.file_name)
    return Dataset(
        np.hstack(blocks),
        _DIGITS.copy(),
        layout=Layout(names, views),
        caveat=f"not the original values in {', '.join(altered)}" if altered else "",
    )


def _read(view: _View) -> Floats:
    entry = catalogue()["mfeat"]
    beside = replace(entry, url=entry.url.removesuffix(entry.file_name) + view.file_name)
    path, shape = download(beside, entry.folder), (len(_DIGITS), view.width)
    remedy = "Delete the file to have it downloaded again."
    try:
        X = read_sheet(str(path), Format(header=False, skip=0, skip_footer=0)).cells.numbers
    except InputError as error:
        raise InputError(f"{error}. {remedy}") from error
    if X.shape != shape or not np.isfinite(X).all():
        raise InputError(f"{path} does not hold {shape[0]:,} rows of {shape[1]} numbers. {remedy}")
    return X


def _signature(X: Floats) -> float:
    """Average the magnitudes, weighted by row number, since a row's place gives its class."""
    return float(np.average(np.abs(X).mean(axis=1), weights=np.arange(len(X))))
