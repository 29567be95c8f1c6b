"""Which rows of a data set are copies of one sample, in whatever form the data set holds them."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.plan.partial_copies import partial_copies
from r2mkl.features.speech.frames import Frames
from r2mkl.rows.repeats import LARGEST_SHARE, copies, first_equal_rows, joined_groups

_SAME_POINT = 1e-6  # of the mean squared distance: a kernel from a text file has few digits
_FEWEST_VIEW_COLUMNS = 3
_FEWEST_VIEW_SAMPLES = 20  # a view with fewer distinct rows describes sites or batches
_STORED_COLUMNS = _AUDIO_PROBES = 512  # enough values to tell two samples apart


def find_copies(data: Dataset, kernel_files: Iterable[str] = ()) -> tuple[Ints | None, int]:
    """Return a number for each row that only its copies share, and how many rows repeat another.

    The numbers are None if there are no copies. The count includes rows that are equal by nature.
    `kernel_files` hold the matrices into which a single column of row numbers may point.
    """
    if isinstance(data.X, Frames):
        return _copied_recordings(data.X)
    X = _identifying_columns(data, kernel_files)
    first_equal = first_equal_rows(X)
    n_repeats = int(np.count_nonzero(first_equal != np.arange(len(first_equal))))
    of_whole_rows = copies(X, first_equal)
    of_any_view = _joined_if_small(of_whole_rows, _copies_by_view(data))
    is_table = isinstance(X, np.ndarray) and X.ndim == 2
    return _joined_if_small(of_any_view, [partial_copies(X)] if is_table else []), n_repeats


def _joined_if_small(certain: Ints | None, likely: Iterable[Ints | None]) -> Ints | None:
    """Join sets of copies, unless chance matches have chained a great share of the rows."""
    joined = reduce(joined_groups, likely, certain)
    is_small = joined is not None and np.bincount(joined).max() <= LARGEST_SHARE * len(joined)
    return joined if is_small else certain


def _identifying_columns(data: Dataset, kernel_files: Iterable[str]) -> Any:
    """Return the features without the confounds, and the entries of any kernels."""
    X, layout = data.X, data.layout
    assert not isinstance(X, Frames)
    if (files := list(kernel_files)) and X.shape[1:] == (1,):
        return np.column_stack([_stored_rows(file, X[:, 0]) for file in files])
    if not (layout.kernels or layout.confounds):
        return X
    kernels = [layout.views[view] for view in layout.kernels]
    left_out = np.concatenate([layout.confounds, *kernels])
    plain = X[:, np.setdiff1d(np.arange(X.shape[1]), left_out)]
    return np.column_stack([plain, *(_kernel_rows(X[:, own]) for own in kernels)])


def _copies_by_view(data: Dataset) -> Iterator[Ints | None]:
    """Yield each view's copies: a classifier may get that view alone, or weigh it the most."""
    X, views = data.X, data.layout.views
    assert not isinstance(X, Frames)
    for view, columns in views.items():
        if len(views) < 2 or len(columns) < _FEWEST_VIEW_COLUMNS:
            continue
        rows = X[:, columns]
        if view in data.layout.kernels:
            rows = _kernel_rows(rows)
        first_equal = first_equal_rows(rows)
        if len(np.unique(first_equal)) >= _FEWEST_VIEW_SAMPLES:
            lacks_view = np.isnan(rows).all(axis=1) if isinstance(rows, np.ndarray) else False
            yield copies(rows, np.where(lacks_view, np.arange(len(first_equal)), first_equal))


def _kernel_rows(view: Array) -> Array:
    """Return a kernel's entries, in which subjects at distance zero have exactly equal rows.

    The squared distance between the subjects i and j is K_ii + K_jj - 2 K_ij.
    """
    originals = np.arange(len(view))
    if len(known := np.flatnonzero(~np.isnan(view[:, 0]))):
        K = view[np.ix_(known, 1 + view[known, 0].astype(np.intp))]
        distances = K.diagonal() + K.diagonal()[:, None] - 2 * K
        originals[known] = known[(distances <= _SAME_POINT * distances.mean()).argmax(axis=1)]
    return view[originals, 1:]


def _stored_rows(file: str, row_numbers: Array) -> Array:
    """Return a stored kernel's rows, rounded. If they cannot be read, the estimator says why."""
    try:
        matrix = np.load(file, mmap_mode="r")
        return matrix[row_numbers.astype(np.intp), :_STORED_COLUMNS].astype(np.float32)
    except (OSError, ValueError, IndexError, EOFError):
        return row_numbers


def _copied_recordings(frames: Frames) -> tuple[Ints | None, int]:
    """Compare whole recordings, by their lengths and evenly spaced samples."""
    starts, lengths = frames.sample_bounds[:-1], np.diff(frames.sample_bounds)
    places = starts[:, None] + lengths[:, None] * np.arange(_AUDIO_PROBES) // _AUDIO_PROBES
    probes = np.column_stack([lengths, frames.samples.take(places, mode="clip")])
    originals = first_equal_rows(probes)[frames.utterances]
    n_repeats = int(np.count_nonzero(originals != frames.utterances))
    return originals if n_repeats else None, n_repeats
