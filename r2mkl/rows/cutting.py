"""Cut a matrix into the row blocks that suit where it is, and products that go block by block."""

from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, TypeVar

from r2mkl.core.types import Array
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.dask_arrays import is_dask_array
from r2mkl.rows.devices import Tensor, device_of, is_tensor
from r2mkl.rows.lazy import Rows
from r2mkl.rows.sparse import SparseRows

Matrix = TypeVar("Matrix", bound=Rows)

_MIN_ROWS = 128
_MIN_CHUNK_ROWS = 4096  # there may be thousands of chunks, and each block has a gradient to add
_MIN_VALUES = 2**20  # about half a millisecond of work, against 50 microseconds to hand it out
_MAX_BLOCKS = 64
_PRODUCTS_PER_VALUE = 256


def row_slices(n_rows: int, row_size: int) -> Blocks[slice]:
    """Cut the rows into slices, where a row takes about `row_size` values' worth of work.

    The cut depends on the shape alone, so sums round alike on any number of threads. The number
    of slices is a power of two, which shares out evenly over the usual core counts.
    """
    return LocalBlocks(_cut(n_rows, row_size))


def _cut(n_rows: int, row_size: int, min_rows: int = _MIN_ROWS) -> list[slice]:
    most = max(1, min(n_rows * row_size // _MIN_VALUES, n_rows // min_rows, _MAX_BLOCKS))
    count = 1 << (most.bit_length() - 1)
    edges = [n_rows * index // count for index in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


def zipped_blocks(
    X: Rows, *vectors: Array, row_size: int | None = None, whole: bool = False
) -> Blocks[tuple[Any, ...]]:
    """Return tuples of views: some rows of a matrix, and their entries in each vector.

    A row's work is its length unless `row_size` says. A Dask array's blocks are on its workers.
    For a device, which needs no threads, the matrix or each of its chunks is left `whole`.
    Sparse rows always are, since each block would have a dense gradient to add.
    """
    whole = whole or isinstance(X, SparseRows)
    cut = partial(_cut, row_size=0 if whole else row_size or X.shape[1])
    if is_dask_array(X):
        from r2mkl.rows.sharded_blocks import sharded_blocks

        return sharded_blocks(X, vectors, partial(cut, min_rows=_MIN_CHUNK_ROWS))
    return LocalBlocks([tuple(each[rows] for each in (X, *vectors)) for rows in cut(len(X))])


def row_blocks(X: Matrix, row_size: int | None = None, *, whole: bool = False) -> Blocks[Matrix]:
    """Return views of the rows of a matrix, cut as by `zipped_blocks`."""
    return zipped_blocks(X, row_size=row_size, whole=whole).map(itemgetter(0))


def matmul(A: Tensor, B: Tensor) -> Tensor:
    """A @ B, rounded alike on any number of threads."""
    if is_tensor(A):
        return A @ B
    return row_blocks(A, B.size // _PRODUCTS_PER_VALUE).gather(lambda rows: rows @ B)


def gram(A: Tensor, origin: Tensor | None = None) -> Tensor:
    """A'A, or that of A - origin, in float64 and rounded alike on any number of threads."""

    def products(rows: Array) -> Array:
        rows = rows if origin is None else rows - origin
        return rows.T @ rows

    if is_tensor(A):
        return device_of(A).put(products(A), float)
    return row_blocks(A, A.shape[1] ** 2 // _PRODUCTS_PER_VALUE).sum(products)
