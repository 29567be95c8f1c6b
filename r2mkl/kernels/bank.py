"""The candidates of kernel learning: base kernels, times column groups, times widths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.precomputed import StoredMatrix
from r2mkl.kernels.recipe import Kernel, MatrixSource, Recipe

Column: TypeAlias = int | np.integer | str
Groups: TypeAlias = dict[str, Sequence[Column] | np.ndarray]
GroupKernels: TypeAlias = Kernel | list[Kernel] | tuple[Kernel, ...]
Kernels: TypeAlias = GroupKernels | dict[str, GroupKernels]


@dataclass(frozen=True)
class Candidate:
    """A base kernel on some columns."""

    name: str
    kernel: BaseKernel
    columns: Ints


def resolve_groups(
    groups: Groups | None, column_names: Sequence[str], store: dict[str, MatrixSource]
) -> dict[str, Ints]:
    """Return each group's column indices. By default every column or stored matrix is a group."""
    if groups is None and store:
        return {name: np.arange(len(column_names)) for name in store}
    if groups is None:
        return dict(zip(column_names, np.arange(len(column_names))[:, None], strict=True))
    if not groups:
        raise InputError("column_groups is empty; give None for one group per column")
    index_of = {name: index for index, name in enumerate(column_names)}
    return {name: _resolve_group(name, columns, index_of) for name, columns in groups.items()}


def _resolve_group(
    group: str, columns: Sequence[Column] | np.ndarray, index_of: dict[str, int]
) -> Ints:
    if isinstance(columns, str) or not len(columns):
        raise InputError(f"group {group!r} must be a non-empty list of columns; got {columns!r}")
    for column in columns:
        if isinstance(column, str):
            if column not in index_of:
                raise InputError(f"group {group!r}: {unknown('column', column, index_of)}")
        elif not isinstance(column, int | np.integer) or not 0 <= column < len(index_of):
            raise InputError(
                f"group {group!r}: {column} is not a column index from 0 to {len(index_of) - 1}"
            )
    return np.array([index_of[c] if isinstance(c, str) else c for c in columns])


def build_candidates(
    X: Floats,
    groups: dict[str, Ints],
    kernels: Kernels,
    recipe: Recipe,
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
    recipes = [replace(recipe, width=width) for width in widths]
    candidates = []
    for group, columns in groups.items():
        matrix = StoredMatrix(group, store[group]) if group in store else None
        built = _group_kernels(by_group[group], recipes, X[:, columns], matrix)
        if not built:
            raise InputError(f"group {group!r} has no kernel: kernel or widths is an empty list")
        for number, kernel in enumerate(built):
            name = f"{group}[{number}]" if len(built) > 1 else group
            candidates.append(Candidate(name, kernel, columns))
    return candidates


def _group_kernels(
    kernels: GroupKernels,
    recipes: list[Recipe],
    X: Floats,
    matrix: StoredMatrix | None,
) -> list[BaseKernel]:
    listed = [kernels] if isinstance(kernels, str | BaseKernel) else kernels
    built: list[BaseKernel] = []
    for kernel in listed:
        for recipe in recipes:
            if (new := recipe.build(kernel, X, matrix)) not in built:  # some kernels have no width
                built.append(new)
    return built
