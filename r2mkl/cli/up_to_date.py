"""Show a repeated command's table at once, if running it again could only give the same files.

Importing the estimators and reading the data take seconds, even when every task is cached. So a
finished run leaves a receipt in the cache. Its key has the command, the config, the code and the
libraries' versions, and it lists the data's files and the results folder's. A config that names a
file gets no receipt, so a user's own data is always read again.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import click
import numpy as np

from r2mkl.cli import display
from r2mkl.cli.running import FinishedRun
from r2mkl.core.code_digest import package_digest
from r2mkl.core.errors import InputError
from r2mkl.core.files.file_set import locked
from r2mkl.core.files.state import file_state, is_settled
from r2mkl.core.folders import data_folder
from r2mkl.core.plugins import allowed_plugins
from r2mkl.core.progress import recorded
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.files import lineage
from r2mkl.experiment.config.paths import pathless
from r2mkl.experiment.results.writing import folder_digest, update_record

_log = logging.getLogger(__name__)


def run_unless_up_to_date(config: str, run: Callable[[], FinishedRun | None]) -> None:
    """Call `run` for the current command, unless the receipt of its last run still holds."""
    started, key = time.time(), _key(config)
    if key and (receipt := _Receipt.find(key)) and receipt.renew(started):
        receipt.show()
        return
    with recorded() as records:
        finished = run()
    warnings = [each.getMessage() for each in records if each.levelno >= logging.WARNING]
    receipt = _Receipt.of(finished, warnings, started) if finished else None
    if receipt and key and key == _key(config):  # or something was edited during the run
        receipt.store(key)


def _key(config: str) -> str | None:
    """Hash all that decides a run but the data; None if some of that is out of sight."""
    context = click.get_current_context()
    if allowed_plugins() or context.params["scheduler"]:
        return None
    try:
        configs = lineage(config)
    except InputError:  # which loading it will explain
        return None
    command = context.command.name, sorted(context.params.items()), Path.cwd(), data_folder()
    libraries = sorted(path.name for folder in sys.path for path in Path(folder).glob("*-info"))
    return digest(repr(command), repr(configs), package_digest(), sys.version, libraries)


@dataclass(frozen=True, kw_only=True)
class _Receipt:
    """The state of what a run read and wrote, and what it showed, as plain JSON values."""

    data_files: dict[str, str | None]
    folder: str
    folder_digest: str
    page: str
    datasets: list[str]
    warnings: list[str]
    tables: list[Any]

    @classmethod
    def of(cls, run: FinishedRun, warnings: list[str], started: float) -> Self | None:
        """Return None unless the data's files are all known, and unchanged since `started`."""
        config, sources = run.plan.config.model_dump(), [each.data for each in run.plan.datasets]
        if pathless(config) != config or any(data.files is None for data in sources):
            return None
        states = {str(file): file_state(file) for data in sources for file in data.files or ()}
        if not all(is_settled(Path(file), started) for file in states):
            return None
        return cls(
            data_files=states,
            folder=str(run.folder),
            folder_digest=run.folder_digest,
            page=str(run.report.page),
            datasets=list(map(display.describe_data, run.plan.datasets)),
            warnings=warnings,
            tables=display.tables_of(run.report),
        )

    @classmethod
    def find(cls, key: str) -> Self | None:
        entry = Cache().find(key)
        return cls(**json.loads(entry["receipt"].item())) if entry else None

    def store(self, key: str) -> None:
        with suppress(OSError):  # a cache that is only read has served the run all the same
            Cache().write(key, {"receipt": np.array(json.dumps(asdict(self)).encode())})

    def renew(self, started: float) -> bool:
        """If every file is as the run left it, record a run that computed nothing, and say so."""
        if any(file_state(Path(file)) != state for file, state in self.data_files.items()):
            return False
        with suppress(OSError), locked(folder := Path(self.folder)):
            if folder_digest(folder) == self.folder_digest:
                update_record(folder, seconds=round(time.time() - started, 1), tasks_computed=0)
                return True
        return False

    def show(self) -> None:
        with display.progress_bars():
            for description in self.datasets:
                click.echo(description, err=True)
            for warning in self.warnings:
                _log.warning("%s", warning)
        tables = [display.ShownTable(*fields) for fields in self.tables]
        display.show_tables(tables, Path(self.folder), Path(self.page))
