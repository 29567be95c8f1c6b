"""A results folder: the table, the resolved config and the run record."""

import json
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.core.files import atomic_write, write_text
from r2mkl.experiment import yaml_text
from r2mkl.experiment.cache import Entry
from r2mkl.experiment.keys import digest

FORMAT_VERSION = 1
TABLE, CONFIG, RECORD = "results.csv", "config.yaml", "run.json"
_CONFIG_HEADER = "# Written by r2mkl, beside the results of this config.\n"
_COLUMN_TYPES = {
    **dict.fromkeys(["dataset", "classifier", "chosen", "status", "caveat"], "string"),
    **dict.fromkeys(["accuracy", "n_selected", "n_test", "fit_seconds"], "float"),
    "converged": "boolean",
}


@dataclass(frozen=True)
class Results:
    """`panels` holds what the probes found: by figure, then by the panel's title."""

    config: dict[str, Any]
    table: pd.DataFrame
    record: dict[str, Any]
    panels: dict[str, dict[str, Entry]] = field(default_factory=dict)

    @property
    def axes(self) -> list[str]:
        """The columns that the sweep varies."""
        return self.record["axes"]

    @property
    def succeeded(self) -> bool:
        return bool(self.table["status"].eq("ok").all())

    def save(self, folder: Path) -> None:
        with suppress(InputError):
            self._supersede(load_results(folder), folder)
        write_text(folder / CONFIG, _CONFIG_HEADER + yaml_text.dump(self.config))
        write_text(folder / TABLE, self.table.to_csv(index=False, lineterminator="\n"))
        for name, panels in self.panels.items():
            arrays = {
                f"{title}/{key}": entry[key] for title, entry in panels.items() for key in entry
            }
            with atomic_write(folder / f"{name}.npz") as file:
                np.savez_compressed(file, allow_pickle=False, **arrays)
        record = self.record | {"figures": list(self.panels)}
        write_text(folder / RECORD, json.dumps(record, indent=2) + "\n")

    def _supersede(self, earlier: "Results", folder: Path) -> None:
        if earlier.succeeded and not self.succeeded:
            earlier.save(folder / "previous")
        for name in earlier.panels.keys() - self.panels.keys():
            for suffix in ("npz", "png", "pdf"):
                (folder / f"{name}.{suffix}").unlink(missing_ok=True)


def load_results(folder: Path) -> Results:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if (found := record["format_version"]) != FORMAT_VERSION:
            raise ValueError(f"they have format version {found}, which needs a newer r2mkl")
        table = pd.read_csv(
            folder / TABLE,
            dtype=_COLUMN_TYPES,
            keep_default_na=False,
            na_values=[""],
        )
        if absent := sorted({*_COLUMN_TYPES, *record["axes"]} - set(table)):
            raise ValueError(f"{TABLE} lacks the column {absent[0]!r}")
        panels = {name: _stored_panels(folder / f"{name}.npz") for name in record["figures"]}
        return Results(_stored_config(folder), table.convert_dtypes(), record, panels)
    except KeyError as error:
        raise InputError(f"{folder / RECORD} lacks the key {error}") from error
    except (OSError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the results in {folder}: {error}") from error


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it holds results, and otherwise the nearest folders below it that do."""
    if (folder / TABLE).is_file():
        return [folder]
    children = sorted(path for path in folder.glob("*") if path.is_dir() and not path.is_symlink())
    return [found for child in children for found in find_results(child)]


def default_folder(config: dict[str, Any], changed: bool) -> Path:
    """Return `results/<name>`, unless the config was `changed` or that folder holds another's."""
    folder = Path("results") / config["name"]
    if changed or ((folder / CONFIG).is_file() and _stored_config(folder) != config):
        return folder.with_name(f"{folder.name}-{digest(config)[:8]}")
    return folder


def require_usable(folder: Path) -> None:
    """Create `folder`, and refuse now what `Results.save` could not or should not do later."""
    config = folder / CONFIG
    is_ours = config.is_file() and config.read_bytes().startswith(_CONFIG_HEADER.encode())
    patterns = (CONFIG, TABLE, RECORD, "summary.*", "accuracy.*")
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


def _stored_panels(path: Path) -> dict[str, Entry]:
    panels: dict[str, Entry] = {}
    with np.load(path, allow_pickle=False) as arrays:
        for name, array in arrays.items():
            title, key = name.rsplit("/", 1)
            panels[title] = {**panels.get(title, {}), key: array}
    return panels
