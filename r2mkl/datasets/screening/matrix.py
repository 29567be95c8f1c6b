"""Screen feature rows that come as one matrix of numbers, whose columns are called 1, 2, ..."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.codes import refuse_missing_codes
from r2mkl.datasets.screening.columns import Column
from r2mkl.datasets.screening.identifiers import find_identifiers, refuse_shared_groups
from r2mkl.datasets.screening.subjects import Sample


@dataclass(frozen=True, eq=False)
class _Matrix:
    path: str
    names: list[str]
    numbers: Array
    places: Ints


def screened(data: Dataset, n_training: int, missing: Sequence[float]) -> Dataset:
    """Return `data` with NaN for the `missing` values, and with its subjects as the groups.

    Only the first `n_training` rows are examined. A column that must be no feature becomes zero,
    so that the others keep the positions by which configs and new rows know them.
    """
    X = np.asarray(data.X)
    names = [str(number + 1) for number in range(X.shape[1])]
    if strangers := sorted(set(data.as_is) - set(names)):
        raise InputError(f"{data.name}: as_is: {unknown('column', strangers[0], names)}")
    if missing:
        X = X.astype(np.result_type(X, np.float32))
        X[np.isin(X, np.array(missing, X.dtype))] = np.nan
    table = _Matrix(data.name, names, numbers=X[:n_training], places=np.arange(n_training))
    columns = [Column(table, position) for position in range(len(names))]
    examined = [column for column in columns if column.name not in data.as_is]
    found = find_identifiers(examined, Sample(columns, data.y[:n_training]), groups=data.groups)
    if found.subjects:
        groups = _own_groups_for_gaps(X[:, found.subjects.position])
        refuse_shared_groups(data.name, groups[:n_training], groups[n_training:])
        data = replace(data, groups=groups)
    X[:, [column.position for column in set(columns) - set(found.features)]] = 0
    refuse_missing_codes(replace(data, X=X, layout=Layout(names)))
    return replace(data, X=X)


def _own_groups_for_gaps(subjects: Array) -> Array:
    numbers = enumerate(subjects.tolist(), 1)
    return np.array([f"row {row}" if np.isnan(each) else f"{each:.0f}" for row, each in numbers])
