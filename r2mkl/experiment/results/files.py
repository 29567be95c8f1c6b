"""A run's results, and their files: the table, the predictions, the config and the run record."""

import io
import json
import logging
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.core.files.file_set import locked, locked_for_writing
from r2mkl.core.files.spreadsheet import csv_text, unguarded
from r2mkl.experiment.cache.archive import DAMAGE
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.results.folder import (
    CROSS_VALIDATION,
    PERMUTATIONS,
    PREDICTIONS,
    RECORD,
    TABLE,
    WEIGHTS,
    config_digest,
    has_cohort,
    stored_config,
)
from r2mkl.experiment.results.pooling import (
    class_means,
    lack_a_class,
    pseudo_values,
    tested_classes,
)
from r2mkl.experiment.results.predictions import Prediction, pack, unpack
from r2mkl.experiment.results.weights import Backdrop, Weights, pack_weights, unpack_weights
from r2mkl.experiment.results.writing import record_text, write_results

FORMAT_VERSION = 1
_log = logging.getLogger(__name__)
_DAMAGE = (*DAMAGE, zlib.error)
_COLUMN_TYPES = {
    **dict.fromkeys(["dataset", "classifier", "chosen", "status", "caveat"], "string"),
    **dict.fromkeys(["accuracy", "n_selected", "n_test", "fit_seconds"], "float"),
    "converged": "boolean",
}


@dataclass(frozen=True)
class Results:
    """All that a run stores.

    `panels` holds what the probes found: by figure, then by the panel's title.
    `predictions` has an item for each row of `table`, None where it failed; or it is empty.
    So has `weights`, with None also for a method that has none. `backdrops` are by data set.
    `permutations` has a `classifier`, a `permutation` and its `score` in each row; number 0 is the
    true labels'. If the test rows are a cohort, `cross_validation` is of the training rows.
    """

    config: dict[str, Any]
    table: pd.DataFrame
    record: dict[str, Any]
    panels: dict[str, dict[str, Entry]] = field(default_factory=dict)
    predictions: list[Prediction | None] = field(default_factory=list)
    weights: list[Weights | None] = field(default_factory=list)
    backdrops: dict[str, Backdrop] = field(default_factory=dict)
    permutations: pd.DataFrame | None = None
    cross_validation: "Results | None" = None

    @property
    def metrics(self) -> list[str]:
        """The columns that say how good a run was. Validation went by the first."""
        return _metrics(self.record)

    @property
    def axes(self) -> list[str]:
        """The columns that the sweep varies."""
        return self.record["axes"]

    @property
    def foldings(self) -> list[str]:
        """The coarser labelings, each of which has a column `accuracy_<name>`."""
        return self.record.get("foldings", [])

    @property
    def succeeded(self) -> bool:
        is_whole = self.cross_validation is None or self.cross_validation.succeeded
        return is_whole and bool(self.table["status"].eq("ok").all())

    @property
    def errors(self) -> list[str]:
        """Each distinct failure, with the classifier that it befell."""
        failed = self.table[self.table["status"] != "ok"]
        own = [f"{row.classifier} failed: {row.error}" for row in failed.itertuples()]
        nested = self.cross_validation.errors if self.cross_validation else []
        return list(dict.fromkeys(own + nested))

    @property
    def is_of_cohort(self) -> bool:
        return has_cohort(self.config)

    @property
    def was_edited(self) -> bool:
        """Whether `config` no longer says what was run."""
        return self._config_digest != config_digest(self.config)

    @property
    def _config_digest(self) -> str:
        return self.record.get("config_digest") or config_digest(self.config)

    @property
    def point_columns(self) -> list[str]:
        return list(dict.fromkeys(["dataset", "classifier", *self.axes]))

    def table_as_read(self) -> pd.DataFrame:
        """Return the table as pandas reads its file: with NumPy's types, and NaN for gaps."""
        text, names = io.StringIO(csv_text(self.table)), {"dataset": str, "classifier": str}
        return unguarded(pd.read_csv(text, dtype=names, keep_default_na=False, na_values=[""]))

    def runs_by_point(self) -> list[pd.DataFrame]:
        """Part the table into the repeats and folds of each classifier at each sweep point."""
        return [
            runs for _, runs in self.table.groupby(self.point_columns, dropna=False, sort=False)
        ]

    def predictions_of(self, runs: pd.DataFrame) -> list[Prediction]:
        """Give the predictions that exist for some rows of the table."""
        stored = [self.predictions[row] for row in runs.index] if self.predictions else []
        return [prediction for prediction in stored if prediction]

    def scores_of(self, runs: pd.DataFrame, metric: str) -> pd.Series:
        """Give each of some finished runs of one classifier a value, whose mean is its score.

        That is the column `metric`, unless a split lacks a class; see `pooling`.
        """
        predictions, class_mean = self.predictions_of(runs), class_means([metric]).get(metric)
        if class_mean is None or not any(lack_a_class(predictions)):
            return runs[metric].astype(float)
        if metric == "balanced_accuracy" and self.type_of(runs["classifier"].iloc[0]) == "majority":
            # One class has a recall of 1 and the others of 0, whichever of them a split tests.
            return pd.Series(1 / len(tested_classes(predictions)), runs.index)
        return pd.Series(pseudo_values(class_mean, predictions), runs.index)

    def type_of(self, classifier: str) -> str:
        return self.config.get("classifiers", {}).get(classifier, {}).get("type", classifier)

    def save(self, folder: Path) -> None:
        """Replace the results in `folder` all at once.

        Earlier results move to a subfolder, unless these repeat them.
        """
        with locked_for_writing(folder):
            write_results(folder, self.config, self._files(), is_repeat=self._repeats(folder))

    def _repeats(self, folder: Path) -> bool:
        """Whether `folder` holds a run of the same settings and data, with no other scores."""
        try:
            earlier = load_results(folder)
        except InputError:
            return False
        if earlier._subject != self._subject or earlier.table.shape != self.table.shape:
            return False
        finished = earlier.table["status"].eq("ok").to_numpy(bool)
        before, after = (each.table[self.metrics].to_numpy(float) for each in (earlier, self))
        return np.allclose(before[finished], after[finished], 1e-9, 0, equal_nan=True)

    @property
    def _subject(self) -> list[Any]:
        """All that says what was run and reported, but the title."""
        fingerprints = [data["fingerprint"] for data in self.record.get("data", [])]
        keys = ("name", "figures", "claims", "comparison")
        return [self._config_digest, fingerprints, [self.config.get(key) or None for key in keys]]

    def _files(self) -> dict[str, bytes]:
        record = self.record | {
            "figures": list(self.panels),
            "predictions": PREDICTIONS if self.predictions else None,
            "weights": WEIGHTS if self.weights else None,
            "permutations": None if self.permutations is None else PERMUTATIONS,
        }
        nested = self.cross_validation._files() if self.cross_validation else {}
        if nested:
            record["cross_validation"] = CROSS_VALIDATION + RECORD
        texts = {TABLE: csv_text(self.table), RECORD: record_text(record)}
        texts |= {} if self.permutations is None else {PERMUTATIONS: csv_text(self.permutations)}
        archives = {f"{name}.npz": _packed_panels(panels) for name, panels in self.panels.items()}
        archives |= {PREDICTIONS: pack(self.predictions)} if self.predictions else {}
        archives |= {WEIGHTS: pack_weights(self.weights, self.backdrops)} if self.weights else {}
        files = {name: text.encode() for name, text in texts.items()}
        files |= {name: _compressed(arrays) for name, arrays in archives.items()}
        return files | {CROSS_VALIDATION + name: content for name, content in nested.items()}


def _compressed(arrays: Entry) -> bytes:
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def _metrics(record: Mapping[str, Any]) -> list[str]:
    return record.get("metrics", ["accuracy"])


def point_of(runs: pd.DataFrame, columns: Iterable[str]) -> dict[str, Any]:
    """Give the values that `runs` share in `columns`, as plain data with None for an empty cell."""
    cells = {column: runs[column].iloc[:1].tolist()[0] for column in columns}
    return {column: None if pd.isna(cell) else cell for column, cell in cells.items()}


def load_results(folder: Path) -> Results:
    try:
        with locked(folder):
            return _stored_results(folder)
    except KeyError as error:
        raise InputError(f"{folder / RECORD} lacks the key {error}") from error
    except (*_DAMAGE, TypeError) as error:
        raise InputError(f"cannot read the results in {folder}: {error}") from error


def _stored_results(folder: Path, prefix: str = "") -> Results:
    def path(name: str) -> Path:
        return folder / (prefix + name)

    record = json.loads(path(RECORD).read_bytes())
    if (found := record["format_version"]) != FORMAT_VERSION:
        raise ValueError(f"they have format version {found}, which needs a newer r2mkl")
    table = _read_table(path(TABLE))
    folded = [f"accuracy_{name}" for name in record.get("foldings", [])]
    if absent := sorted({*_COLUMN_TYPES, *record["axes"], *_metrics(record), *folded} - set(table)):
        raise ValueError(f"{prefix}{TABLE} lacks the column {absent[0]!r}")
    weights, backdrops = _read_weights(path(WEIGHTS), table) if record.get("weights") else ([], {})
    is_nested = record.get("cross_validation") and not prefix
    return Results(
        config=stored_config(folder),
        table=table.convert_dtypes(),
        record=record,
        panels={name: _read_panels(path(f"{name}.npz")) for name in record["figures"]},
        predictions=_read_predictions(path(PREDICTIONS), table)
        if record.get("predictions")
        else [],
        weights=weights,
        backdrops=backdrops,
        permutations=_read_table(path(PERMUTATIONS)) if record.get("permutations") else None,
        cross_validation=_stored_results(folder, CROSS_VALIDATION) if is_nested else None,
    )


def _read_arrays(path: Path) -> Entry:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def _read_table(path: Path) -> pd.DataFrame:
    return unguarded(pd.read_csv(path, dtype=_COLUMN_TYPES, keep_default_na=False, na_values=[""]))


def _read_weights(
    path: Path, table: pd.DataFrame
) -> tuple[list[Weights | None], dict[str, Backdrop]]:
    weights, backdrops = unpack_weights(_read_arrays(path))
    if len(weights) != len(table):
        raise ValueError(f"{path.name} does not match the rows of {TABLE}")
    return weights, backdrops


def _read_predictions(path: Path, table: pd.DataFrame) -> list[Prediction | None]:
    """Read the predictions, if they give every row of the table its accuracy or its error."""
    metric = "mae" if "mae" in table else "accuracy"
    try:
        predictions = unpack(_read_arrays(path))
        found = np.array([each.measure(metric) if each else np.nan for each in predictions])
        stated = table[metric].to_numpy(float)
        if len(found) != len(stated) or not np.allclose(found, stated, 1e-9, 1e-9, True):
            raise ValueError(f"it does not match the rows of {TABLE}")
    except (*_DAMAGE, KeyError) as error:
        _log.warning("leaving out %s: %s", path, error)
        return []
    return predictions


def _packed_panels(panels: Mapping[str, Entry]) -> Entry:
    return {f"{title}/{key}": entry[key] for title, entry in panels.items() for key in entry}


def _read_panels(path: Path) -> dict[str, Entry]:
    panels: dict[str, Entry] = {}
    for name, array in _read_arrays(path).items():
        title, key = name.rsplit("/", 1)
        panels[title] = {**panels.get(title, {}), key: array}
    return panels
