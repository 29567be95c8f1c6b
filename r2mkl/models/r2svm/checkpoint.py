"""Trained layers on disk, from which an interrupted fit goes on."""

import hashlib
import logging
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path

import numpy as np

from r2mkl.core.files.atomic import atomic_write
from r2mkl.core.types import Array
from r2mkl.models.staged import timed
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import to_host
from r2mkl.rows.lazy import read_tiles
from r2mkl.rows.sparse import SparseRows
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit

_FORMAT = "layer-v1"
_NOTEWORTHY_SECONDS = 60
_log = logging.getLogger(__name__)


class Checkpoint:
    """A file for each layer, named by all the rows and `settings`: other fits cannot mistake it."""

    def __init__(self, folder: Path, blocks: Blocks[LabelledRows], settings: object) -> None:
        contents = blocks.gather(_digest).tobytes() + repr(settings).encode()
        self._stem = folder / f"{_FORMAT}-{hashlib.sha256(contents).hexdigest()[:32]}"

    def resume(
        self, train: Callable[[list[LinearFit]], Iterator[LinearFit]]
    ) -> Iterator[tuple[LinearFit, float]]:
        """Yield the saved layers and then those that `train` puts on them, with their seconds."""
        saved = list(self._load())
        if saved:
            _log.info("found %d trained layers in %s", len(saved), self._stem.parent)
        yield from saved
        further = timed(train([layer for layer, _ in saved]))
        for depth, (layer, seconds) in enumerate(further, start=len(saved) + 1):
            self._save(depth, layer, seconds)
            if seconds > _NOTEWORTHY_SECONDS:
                _log.info("layer %d took %.0f s, and is saved", depth, seconds)
            yield layer, seconds

    def _save(self, depth: int, layer: LinearFit, seconds: float) -> None:
        with atomic_write(self._path(depth)) as file:
            np.savez(file, allow_pickle=False, seconds=seconds, **asdict(layer))

    def _load(self) -> Iterator[tuple[LinearFit, float]]:
        """Yield each layer and its training time, up to the first that is absent or damaged."""
        for depth in count(1):
            try:
                with self._path(depth).open("rb") as file, np.load(file) as arrays:
                    fields = {name: a if a.ndim else a.item() for name, a in arrays.items()}
                seconds = fields.pop("seconds")
                layer = LinearFit(**fields)
            except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile):
                return
            yield layer, seconds

    def _path(self, depth: int) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{depth}.npz")


def _digest(rows: LabelledRows) -> Array:
    contents = hashlib.sha256(to_host(rows.signs).tobytes() + to_host(rows.weights).tobytes())
    for _, X in read_tiles(rows.X):
        parts = (X.indptr, X.indices, X.data) if isinstance(rows.X, SparseRows) else (to_host(X),)
        for part in parts:
            contents.update(part.data)
    return np.frombuffer(contents.digest(), np.uint8)
