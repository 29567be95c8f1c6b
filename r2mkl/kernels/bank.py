"""The candidates of kernel learning: base kernels, times column groups, times widths."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import RBF, BaseKernel
from r2mkl.kernels.precomputed import StoredMatrix
from r2mkl.kernels.settings import Kernel, KernelSettings, MatrixSource
from r2mkl.kernels.widths import single_column_variances

Column: TypeAlias = int | np.integer | str
Groups: TypeAlias = dict[str, range | Sequence[Column] | np.ndarray]
GroupKernels: TypeAlias = Kernel | list[Kernel] | tuple[Kernel, ...]
Kernels: TypeAlias = GroupKernels | dict[str, GroupKernels]


@dataclass(frozen=True)
class Candidate:
    """A base kernel on some columns."""

    name: str
    kernel: BaseKernel
    columns: Ints

    def read(self, X: Floats) -> Floats:
        """Return the kernel's columns of `X`, which may be a view."""
        return _take(X, self.columns)


def _take(X: Floats, columns: Ints) -> Floats:
    is_run = len(columns) == 1 or np.all(np.diff(columns) == 1)
    return X[:, columns[0] : columns[-1] + 1] if is_run else X.take(columns, axis=1)


def resolve_groups(
    groups: Groups | None,
    n_columns: int,
    column_names: Sequence[str] | None,
    store: dict[str, MatrixSource],
) -> dict[str, Ints]:
    """Return each group's column indices. By default every column or stored matrix is a group."""

    @cache  # naming thousands of columns takes as long as their kernel, so only on demand
    def index_of() -> dict[str, int]:
        names = (f"x{i}" for i in range(n_columns)) if column_names is None else column_names
        return {name: index for index, name in enumerate(names)}

    if groups is None and store:
        return {name: np.arange(n_columns) for name in store}
    if groups is None:
        return dict(zip(index_of(), np.arange(n_columns)[:, None], strict=True))
    if not groups:
        raise InputError("column_groups is empty; give None for one group per column")
    return {name: _resolve_group(name, own, n_columns, index_of) for name, own in groups.items()}


def _resolve_group(
    group: str,
    columns: Sequence[Column] | np.ndarray,
    n_columns: int,
    index_of: Callable[[], dict[str, int]],
) -> Ints:
    if isinstance(columns, str) or not len(columns):
        raise InputError(f"group {group!r} must be a non-empty list of columns; got {columns!r}")

    def index(column: Column) -> int:
        if isinstance(column, str):
            if column not in index_of():
                raise InputError(f"group {group!r}: {unknown('column', column, index_of())}")
            return index_of()[column]
        if not isinstance(column, int | np.integer) or not 0 <= column < n_columns:
            raise InputError(
                f"group {group!r}: {column} is not a column index from 0 to {n_columns - 1}"
            )
        return int(column)

    given = np.array(columns)
    if given.ndim == 1 and given.dtype.kind == "i" and 0 <= given.min() <= given.max() < n_columns:
        return given
    return np.array([index(column) for column in columns])


def build_candidates(
    X: Floats,
    groups: dict[str, Ints],
    kernels: Kernels,
    settings: KernelSettings,
    widths: Sequence[float],
    store: dict[str, MatrixSource],
) -> list[Candidate]:
    """Return every group's kernels, set up for the training rows `X` of shape (n, D).

    A group with one kernel gives it its name; several are numbered, as in "texture[2]".
    """
    by_group = kernels if isinstance(kernels, dict) else dict.fromkeys(groups, kernels)
    if mismatched := by_group.keys() ^ groups.keys():
        raise InputError(
            f"kernel must name the same groups as the columns; see {min(mismatched)!r}"
        )
    by_width = [replace(settings, width=width) for width in widths]
    variances = single_column_variances(X) if settings.gamma == "robust" else {}
    candidates = []
    for group, columns in groups.items():
        matrix = StoredMatrix(group, store[group]) if group in store else None
        variance = variances.get(columns[0]) if len(columns) == 1 and matrix is None else None
        if variance and by_group[group] == "rbf":  # the usual case, which may come by the thousand
            built: list[BaseKernel] = [RBF(1 / (variance * each)) for each in dict.fromkeys(widths)]
        else:
            built = _group_kernels(by_group[group], by_width, _take(X, columns), matrix)
        if not built:
            raise InputError(f"group {group!r} has no kernel: kernel or widths is an empty list")
        for number, kernel in enumerate(built):
            name = f"{group}[{number}]" if len(built) > 1 else group
            candidates.append(Candidate(name, kernel, columns))
    return candidates


def kernel_sizes(groups: Mapping[str, Sized], kernels: Kernels) -> list[tuple[Kernel, int]]:
    """Return every group's kernels, each with its number of columns, checking nothing."""
    return [
        (kernel, len(columns))
        for name, columns in groups.items()
        for kernel in _listed(kernels.get(name, "rbf") if isinstance(kernels, dict) else kernels)
    ]


def _listed(kernels: GroupKernels) -> Sequence[Kernel]:
    return [kernels] if isinstance(kernels, str | BaseKernel) else kernels


def _group_kernels(
    kernels: GroupKernels,
    by_width: list[KernelSettings],
    X: Floats,
    matrix: StoredMatrix | None,
) -> list[BaseKernel]:
    built: list[BaseKernel] = []
    for kernel in _listed(kernels):
        for settings in by_width:
            new = settings.build(kernel, X, matrix)
            if new not in built:  # some kernels have no width
                built.append(new)
    return built
