"""What a model remembers of its input, and how new files are read into that same form."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.file import ImageForm, is_image, open_image
from r2mkl.datasets.images.folder import files_under
from r2mkl.datasets.images.listing import ImageList
from r2mkl.datasets.images.stack import stack_in_form
from r2mkl.datasets.speech.recordings import is_audio, read_recordings
from r2mkl.datasets.table_inputs import Description, describe_table, rows_to_predict
from r2mkl.datasets.tables.columns.schema import Schema
from r2mkl.datasets.tables.new_rows import read_new_rows
from r2mkl.datasets.tables.new_rows.assembly import NewRows
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sparse_table import read_sparse_rows
from r2mkl.features.speech.frames import Frames

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewInputs:
    """Rows to predict, with columns of shape (rows,) to show before and after the predictions."""

    X: Array | Frames
    keys: dict[str, Array]  # which row is which
    doubts: dict[str, Array] = field(default_factory=dict)
    table: NewRows | None = None  # how they were read, if from a table


def describe_inputs(
    data: Dataset, rows: Ints | slice = slice(None), views: Sequence[str] = ()
) -> dict[str, Any]:
    """Describe what a model was trained on: these `rows`, and these `views` or else all."""
    counts = np.unique(data.y[rows], return_counts=True)[1]
    return _form(data, rows, views) | {"imbalance": float(counts.max() / counts.min())}


def _form(data: Dataset, rows: Ints | slice, views: Sequence[str]) -> dict[str, Any]:
    X = data.X
    if isinstance(X, Frames):
        return {"kind": "audio", "rate": X.rate, "window": X.window, "step": X.step}
    if sparse.issparse(X) and data.schema:
        return {"kind": "sparse rows", "schema": data.schema}
    if X.ndim > 2:
        height, width, channels = np.atleast_3d(X[0]).shape
        form = ImageForm(height, width, channels, is_deep=X.dtype != np.uint8)
        return {"kind": "images", "form": list(form), **(data.schema or {})}
    return describe_table(data, rows, views)


def read_inputs(description: Description, files: Sequence[str], /, **options: Any) -> NewInputs:
    """Read files for a model. `options` are those of `read_new_rows`, and only tables take any."""
    if (kind := description["kind"]) != "table" and options:
        raise InputError(f"the model takes {kind}, and {next(iter(options))} is for tables")
    return _READERS[kind](description, files, **options)


def _table(description: Description, files: Sequence[str], **options: Any) -> NewInputs:
    schema = Schema.model_validate(description["schema"])
    new = read_new_rows(schema, files, **options)
    if new.ids is None and schema.id:
        _log.info("there is no column %r, so rows have no IDs; --id names another", schema.id)
    X, doubts = rows_to_predict(description, schema, new.X, new.ids)
    keys = {} if new.ids is None else {new.id_name or "id": new.ids}
    return NewInputs(X, keys=keys, doubts=doubts, table=new)


def _sparse_rows(description: Description, files: Sequence[str]) -> NewInputs:
    if len(files) > 1:
        raise InputError(f"the model takes one LIBSVM file; got {len(files)}")
    new = read_sparse_rows(description["schema"], files[0], Format())
    return NewInputs(new.X, keys={}, table=new)


def _images(description: Description, files: Sequence[str]) -> NewInputs:
    first, eyes, framings = Path(files[0]), description.get("eyes"), None
    if len(files) == 1 and first.is_file() and not is_image(first):
        names, paths, framings = ImageList.read(first).images(
            description.get("file", "first"), eyes
        )
    elif eyes:
        raise InputError(
            "the model was trained on aligned faces; list the new images in a CSV file with the "
            f"columns {', '.join([description['file'], *eyes])}"
        )
    else:
        paths = _found(files, is_image, "images")
        names = list(map(str, paths))
    X = stack_in_form(paths, open_image, ImageForm(*description["form"]), files[0], framings)
    return NewInputs(X, {"file": np.array(names)})


def _audio(description: Description, files: Sequence[str]) -> NewInputs:
    paths = _found(files, is_audio, "recordings")
    samples, bounds, rate = read_recordings(paths)
    if rate != description["rate"]:
        raise InputError(
            f"{paths[0]} is at {rate} Hz, and the model at {description['rate']} Hz; resample it"
        )
    window_ms, step_ms = (1000 * description[name] / rate for name in ("window", "step"))
    frames = Frames.from_samples(samples, bounds, rate, window_ms, step_ms)
    if len(short := np.flatnonzero(np.diff(frames.frame_bounds) == 0)):
        raise InputError(f"{paths[short[0]]} is shorter than one frame of {window_ms:g} ms")
    owners = frames.utterances
    centres = (frames.numbers - frames.frame_bounds[owners]) * frames.step + frames.window // 2
    return NewInputs(frames, {"file": np.array(paths, str)[owners], "seconds": centres / rate})


def _found(arguments: Sequence[str], is_wanted: Callable[[Path], bool], what: str) -> list[Path]:
    """Take each file as it is, and from each folder those that are wanted."""
    paths = []
    for path in map(Path, arguments):
        if not path.exists():
            raise InputError(f"there is no file or folder {path}")
        inside = list(files_under(path)) if path.is_dir() else []
        if not (wanted := list(filter(is_wanted, inside)) if path.is_dir() else [path]):
            raise InputError(f"the model takes {what}, and {path} holds none")
        if skipped := sorted(set(inside) - set(wanted)):
            _log.info(
                "skipped %d files that are not %s, such as %s", len(skipped), what, skipped[0]
            )
        paths += wanted
    return paths


_READERS: dict[str, Callable[..., NewInputs]] = {
    "audio": _audio,
    "images": _images,
    "sparse rows": _sparse_rows,
    "table": _table,
}
