"""Dask arrays as rows. Dask is imported only once such an array has been met."""

import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any, TypeAlias

import numpy as np
import psutil

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Ints

DaskArray: TypeAlias = Any
_PAUSE_SHARE = 0.8  # of its memory limit, at which a worker stops taking tasks


def is_dask_array(X: object) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(X, module.Array)


def current_client() -> Any:
    try:
        from distributed import get_client
    except ImportError:
        raise InputError(
            "a Dask array needs the cluster extra; install it with: pip install 'r2mkl[cluster]'"
        ) from None
    try:
        return get_client()
    except ValueError:
        raise InputError(
            "a Dask array needs a cluster to hold it; open a dask.distributed.Client first, or "
            "pass X.compute()"
        ) from None


def whole_rows(X: DaskArray) -> DaskArray:
    """Return the matrix in chunks of whole rows."""
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"expected a 2-D Dask array with rows and columns; got shape {X.shape}")
    if np.isnan(X.shape).any():
        raise InputError("the Dask array's shape is unknown; call its compute_chunk_sizes() first")
    return X.rechunk({1: -1})


def map_rows(function: Callable[[Array], Array], X: DaskArray, width: int, dtype: Any) -> DaskArray:
    """Stand for `function(chunk)` of every chunk, which has the same rows and `width` columns."""
    import dask

    # As a key of its own, a function that holds large weights reaches each worker only once.
    shared = dask.delayed(function, traverse=False)
    meta = np.empty((0, 0), dtype)
    return X.map_blocks(_apply, shared, chunks=(X.chunks[0], (width,)), dtype=dtype, meta=meta)


def _apply(chunk: Array, function: Callable[[Array], Array]) -> Array:
    return function(chunk)


def take_rows(X: Any, ascending: Ints) -> Any:
    """Return `X[ascending]`. Dask's own indexing would deal the rows out to new chunks."""
    if not is_dask_array(X):
        return X[ascending]
    import dask.array as da

    chosen = np.zeros(len(X), bool)
    chosen[ascending] = True
    counts = np.diff(np.searchsorted(ascending, np.cumsum([0, *X.chunks[0]])))
    factors = X, "ij", da.from_array(chosen, X.chunks[:1]), "i"
    sizes, meta = {"i": tuple(counts.tolist())}, np.empty((0, 0), X.dtype)
    return da.blockwise(operator.getitem, "ij", *factors, adjust_chunks=sizes, meta=meta)


def worker_memory() -> float:
    """Return the bytes that the Dask worker of this task may still take; elsewhere, infinity."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            limit = distributed.get_worker().memory_manager.memory_limit or inf
            return _PAUSE_SHARE * limit - psutil.Process().memory_info().rss
    return inf
