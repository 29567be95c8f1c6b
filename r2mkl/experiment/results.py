"""A results folder: the table, the predictions, the resolved config and the run record."""

import json
import logging
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.core.files import atomic_write, write_text
from r2mkl.core.spreadsheet import csv_text, unguarded
from r2mkl.experiment import yaml_text
from r2mkl.experiment.cache import Entry
from r2mkl.experiment.components import FIGURES, figures_of
from r2mkl.experiment.keys import digest
from r2mkl.experiment.predictions import Prediction, pack, unpack
from r2mkl.experiment.weights import Backdrop, Weights, pack_weights, unpack_weights

FORMAT_VERSION = 1
TABLE, CONFIG, RECORD = "results.csv", "config.yaml", "run.json"
PREDICTIONS, WEIGHTS, PERMUTATIONS = "predictions.npz", "weights.npz", "permutations.csv"
PAGE = "report.html"
_COMPARISON_FILES = (
    "comparison.csv", "comparison_tests.csv", "predictions.csv", "views.png", "views.pdf",
)  # fmt: skip
_log = logging.getLogger(__name__)
_CONFIG_HEADER = "# Written by r2mkl, beside the results of this config.\n"
_COLUMN_TYPES = {
    **dict.fromkeys(["dataset", "classifier", "chosen", "status", "caveat"], "string"),
    **dict.fromkeys(["accuracy", "n_selected", "n_test", "fit_seconds"], "float"),
    "converged": "boolean",
}


@dataclass(frozen=True)
class Results:
    """`panels` holds what the probes found: by figure, then by the panel's title.

    `predictions` has an item for each row of `table`, None where it failed; or it is empty.
    So has `weights`, with None also for a method that has none. `backdrops` are by data set.
    `permutations` has a `classifier`, a `permutation` and its `score` in each row; number 0 is the
    true labels'.
    """

    config: dict[str, Any]
    table: pd.DataFrame
    record: dict[str, Any]
    panels: dict[str, dict[str, Entry]] = field(default_factory=dict)
    predictions: list[Prediction | None] = field(default_factory=list)
    weights: list[Weights | None] = field(default_factory=list)
    backdrops: dict[str, Backdrop] = field(default_factory=dict)
    permutations: pd.DataFrame | None = None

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
        return bool(self.table["status"].eq("ok").all())

    @property
    def point_columns(self) -> list[str]:
        return list(dict.fromkeys(["dataset", "classifier", *self.axes]))

    def runs_by_point(self) -> list[pd.DataFrame]:
        """Part the table into the repeats and folds of each classifier at each sweep point."""
        return [
            runs for _, runs in self.table.groupby(self.point_columns, dropna=False, sort=False)
        ]

    def predictions_of(self, runs: pd.DataFrame) -> list[Prediction]:
        """Give the predictions that exist for some rows of the table."""
        stored = [self.predictions[row] for row in runs.index] if self.predictions else []
        return [prediction for prediction in stored if prediction]

    def save(self, folder: Path) -> None:
        with suppress(InputError):
            if not self.succeeded and (earlier := load_results(folder)).succeeded:
                earlier.save(folder / "previous")
        archives = {f"{name}.npz": _packed_panels(panels) for name, panels in self.panels.items()}
        archives |= {PREDICTIONS: pack(self.predictions)} if self.predictions else {}
        archives |= {WEIGHTS: pack_weights(self.weights, self.backdrops)} if self.weights else {}
        with suppress(InputError, OSError, ValueError, TypeError, AttributeError):
            for name in _optional_files(_stored_config(folder)) - archives.keys():
                (folder / name).unlink(missing_ok=True)
        write_text(folder / CONFIG, _CONFIG_HEADER + yaml_text.dump(self.config))
        write_text(folder / TABLE, csv_text(self.table))
        if self.permutations is not None:
            write_text(folder / PERMUTATIONS, csv_text(self.permutations))
        for name, arrays in archives.items():
            with atomic_write(folder / name) as file:
                np.savez_compressed(file, allow_pickle=False, **arrays)
        record = self.record | {
            "figures": list(self.panels),
            "predictions": PREDICTIONS if self.predictions else None,
            "weights": WEIGHTS if self.weights else None,
            "permutations": None if self.permutations is None else PERMUTATIONS,
        }
        write_text(folder / RECORD, json.dumps(record, indent=2) + "\n")


def _metrics(record: Mapping[str, Any]) -> list[str]:
    return record.get("metrics", ["accuracy"])


def point_of(runs: pd.DataFrame, columns: Iterable[str]) -> dict[str, Any]:
    """Give the values that `runs` share in `columns`, as plain data with None for an empty cell."""
    cells = {column: runs[column].iloc[:1].tolist()[0] for column in columns}
    return {column: None if pd.isna(cell) else cell for column, cell in cells.items()}


def load_results(folder: Path) -> Results:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if (found := record["format_version"]) != FORMAT_VERSION:
            raise ValueError(f"they have format version {found}, which needs a newer r2mkl")
        table = _read_table(folder / TABLE)
        folded = [f"accuracy_{name}" for name in record.get("foldings", [])]
        if absent := sorted(
            {*_COLUMN_TYPES, *record["axes"], *_metrics(record), *folded} - set(table)
        ):
            raise ValueError(f"{TABLE} lacks the column {absent[0]!r}")
        panels = {name: _stored_panels(folder / f"{name}.npz") for name in record["figures"]}
        has_predictions, metric = record.get("predictions"), _metrics(record)[0]
        predictions = _stored_predictions(folder, table, metric) if has_predictions else []
        weights, backdrops = _stored_weights(folder, table) if record.get("weights") else ([], {})
        null = _read_table(folder / PERMUTATIONS) if record.get("permutations") else None
        parts = table.convert_dtypes(), record, panels, predictions, weights, backdrops, null
        return Results(_stored_config(folder), *parts)
    except KeyError as error:
        raise InputError(f"{folder / RECORD} lacks the key {error}") from error
    except (OSError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the results in {folder}: {error}") from error


def _read_table(path: Path) -> pd.DataFrame:
    return unguarded(pd.read_csv(path, dtype=_COLUMN_TYPES, keep_default_na=False, na_values=[""]))


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it holds results, and otherwise the nearest folders below it that do."""
    if (folder / TABLE).is_file():
        return [folder]
    children = sorted(path for path in folder.glob("*") if path.is_dir() and not path.is_symlink())
    return [found for child in children for found in find_results(child)]


def default_folder(config: dict[str, Any], changed: bool) -> Path:
    """Return `results/<name>`, unless the config was `changed` or that folder holds another's."""
    folder, config = Path("results") / config["name"], _decisive(config)
    holds_one = (folder / CONFIG).is_file()
    if changed or (holds_one and _decisive(_stored_config(folder)) != config):
        return folder.with_name(f"{folder.name}-{digest(config)[:8]}")
    return folder


def _decisive(config: Any) -> Any:
    """Leave out claims, which change no result, and unset keys, which older folders lack."""
    if not isinstance(config, dict):
        return config
    return {
        key: _decisive(value) if key == "evaluation" else value
        for key, value in config.items()
        if key != "claims" and value is not None
    }


def _optional_files(config: Mapping[str, Any]) -> set[str]:
    """Name what a run of `config` and its report may write, beyond what every folder has."""
    figures = FIGURES.entries.keys() & config.get("figures", [])
    names = {f"{name}.{suffix}" for name in figures for suffix in ("npz", "png", "pdf")}
    names |= {f"{name}.csv" for name in figures_of("predictions", figures)}
    names |= {WEIGHTS, "kernel_weights.csv"} if figures_of("weights", figures) else set()
    names |= {PERMUTATIONS} if config.get("evaluation", {}).get("permutations") else set()
    names |= {"permutation_test.csv"} if PERMUTATIONS in names else set()
    names |= set(_COMPARISON_FILES) if config.get("comparison") else set()
    return {PREDICTIONS, *names, *(["claims.md", "claims.csv"] if config.get("claims") else [])}


def require_usable(folder: Path, config: Mapping[str, Any] | None = None) -> None:
    """Create `folder`, and refuse now what `Results.save` could not or should not do later."""
    stored = folder / CONFIG
    is_ours = stored.is_file() and stored.read_bytes().startswith(_CONFIG_HEADER.encode())
    patterns = (
        CONFIG,
        TABLE,
        RECORD,
        PAGE,
        "summary.*",
        "accuracy.*",
        *_optional_files(config or {}),
    )
    if not is_ours and (taken := [path for each in patterns for path in folder.glob(each)]):
        raise InputError(f"the results would overwrite {taken[0]}; choose another --out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}; choose another --out"
        ) from error


def _stored_config(folder: Path) -> Any:
    return yaml_text.parse((folder / CONFIG).read_text(encoding="utf-8"), str(folder / CONFIG))[0]


def _stored_weights(
    folder: Path, table: pd.DataFrame
) -> tuple[list[Weights | None], dict[str, Backdrop]]:
    with np.load(folder / WEIGHTS, allow_pickle=False) as arrays:
        weights, backdrops = unpack_weights(arrays)
    if len(weights) != len(table):
        raise ValueError(f"{WEIGHTS} does not match the rows of {TABLE}")
    return weights, backdrops


def _stored_predictions(folder: Path, table: pd.DataFrame, metric: str) -> list[Prediction | None]:
    """Trust the file only if it gives every row of the table its value of `metric`."""
    try:
        with (folder / PREDICTIONS).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            predictions = unpack(arrays)
        found = np.array([each.measure(metric) if each else np.nan for each in predictions])
        stated = table[metric].to_numpy(float)
        if len(found) != len(stated) or not np.allclose(found, stated, 1e-9, 1e-9, True):
            raise ValueError(f"it does not match the rows of {TABLE}")
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        _log.warning("leaving out %s: %s", folder / PREDICTIONS, error)
        return []
    return predictions


def _packed_panels(panels: Mapping[str, Entry]) -> Entry:
    return {f"{title}/{key}": entry[key] for title, entry in panels.items() for key in entry}


def _stored_panels(path: Path) -> dict[str, Entry]:
    panels: dict[str, Entry] = {}
    with np.load(path, allow_pickle=False) as arrays:
        for name, array in arrays.items():
            title, key = name.rsplit("/", 1)
            panels[title] = {**panels.get(title, {}), key: array}
    return panels
