"""What was understood of a user's files, as plain data."""

from typing import Any

import numpy as np

from r2mkl.datasets.tables.columns.schema import FileSchema
from r2mkl.datasets.tables.columns.training import Reading

_MAX_LOCATED = 20


def summarise(reading: Reading) -> dict[str, Any]:
    """A kernel counts a feature for each of its subjects; a confound is no feature."""
    data, schema = reading.dataset, reading.schema
    files = [_summarise_file(reading, file) for file in schema.files]
    classes, counts = np.unique(data.y[:0] if data.is_numeric else data.y, return_counts=True)
    return {
        "n_samples": len(data.y),
        "n_features": sum(file["n_features"] for file in files),
        "n_missing": int(np.isnan(np.asarray(data.X)).sum()) - _n_missing_positions(reading),
        "label": schema.label,
        "target": "number" if data.is_numeric else "classes",
        "classes": dict(zip(classes.tolist(), counts.tolist(), strict=True)),
        "range": [float(data.y.min()), float(data.y.max())] if data.is_numeric else None,
        "n_unlabelled": reading.n_unlabelled,
        "id": schema.id,
        "n_groups": None if data.groups is None else len(np.unique(data.groups)),
        "confounds": [name for name, _ in schema.confounds],
        "column_groups": {name: len(own) for name, own in data.layout.groups.items()},
        "files": files,
    }


def _n_missing_positions(reading: Reading) -> int:
    kernels = reading.dataset.layout.kernels
    return sum(int(np.count_nonzero(reading.sheets[view].places == 0)) for view in kernels)


def _summarise_file(reading: Reading, file: FileSchema) -> dict[str, Any]:
    sheet, data = reading.sheets[file.name], reading.dataset
    columns = data.layout.views.get(file.name, range(file.width))[file.is_kernel :]
    is_present = sheet.places > 0
    is_missing = np.isnan(np.asarray(data.X)[: len(sheet), columns]) & is_present[:, None]
    located = [
        sheet.place(row, sheet.position(file.features[column]))
        for row, column in np.argwhere(is_missing)[:_MAX_LOCATED]
    ]
    counts = is_missing.sum(axis=0)
    features = set(file.features)
    return {
        "name": file.name,
        "path": sheet.path,
        **sheet.details,
        "header": file.has_header,
        "transposed": file.is_transposed,
        "kernel": file.is_kernel,
        "n_rows": int(is_present.sum()),
        "n_features": len(file.features),
        "categorical": file.categories,
        "not_features": [name for name in file.columns if name not in features],
        "n_missing": int(counts.sum()),
        "missing_by_column": {file.features[n]: int(counts[n]) for n in np.flatnonzero(counts)},
        "first_missing": located,
        "unmatched_ids": reading.unmatched.get(file.name, []),
    }
