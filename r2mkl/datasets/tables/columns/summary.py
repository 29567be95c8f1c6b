"""What was understood of a user's files, as plain data."""

from typing import Any

import numpy as np

from r2mkl.core.types import Array
from r2mkl.datasets.tables.columns.schema import FileSchema
from r2mkl.datasets.tables.columns.training import TrainingData

_MAX_LOCATED = 20


def summarise(training: TrainingData) -> dict[str, Any]:
    """Return what `inspect` shows. A kernel has a feature for each subject; a confound is none."""
    data, schema = training.dataset, training.schema
    gaps = np.isnan(np.asarray(data.X))
    files = [_summarise_file(training, file, gaps) for file in schema.files]
    n_missing = np.count_nonzero(gaps)
    for view in data.layout.kernels:  # a subject's position in a kernel is no cell of a file
        n_missing -= np.count_nonzero(training.sheets[view].places == 0)
    classes, sizes = np.unique(data.y[:0] if data.is_numeric else data.y, return_counts=True)
    return {
        "n_samples": len(data.y),
        "n_features": sum(file["n_features"] for file in files),
        "n_missing": int(n_missing),
        "label": schema.label,
        "target": "number" if data.is_numeric else "classes",
        "classes": dict(zip(classes.tolist(), sizes.tolist(), strict=True)),
        "range": [float(data.y.min()), float(data.y.max())] if data.is_numeric else None,
        "n_unlabelled": training.n_unlabelled,
        "id": schema.id,
        "n_groups": None if data.groups is None else len(np.unique(data.groups)),
        "confounds": [name for name, _ in schema.confounds],
        "column_groups": {name: len(own) for name, own in data.layout.groups.items()},
        "files": files,
    }


def _summarise_file(training: TrainingData, file: FileSchema, gaps: Array) -> dict[str, Any]:
    sheet, data = training.sheets[file.name], training.dataset
    end = data.layout.views.get(file.name, [file.width - 1])[-1] + 1
    is_present = sheet.places > 0
    own = gaps[: len(sheet), end - len(file.features) : end]
    rows = np.flatnonzero(own.any(axis=1) & is_present)
    counts = own[rows].sum(axis=0)
    located = [
        sheet.place(rows[row], sheet.position(file.features[column]))
        for row, column in np.argwhere(own[rows[:_MAX_LOCATED]])[:_MAX_LOCATED]
    ]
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
        "unmatched_ids": training.unmatched.get(file.name, []),
    }
