"""What a model remembers of its input, and how new files are read into that same form."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.file import ImageForm, is_image, open_image
from r2mkl.datasets.images.folder import files_under
from r2mkl.datasets.images.listing import ImageList
from r2mkl.datasets.images.stack import stack_in_form
from r2mkl.datasets.speech.recordings import is_audio, read_recordings
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.new_rows.ranges import column_ranges, warn_if_outside
from r2mkl.datasets.tables.new_rows.reading import check_options, read_new_rows, rows_from_frame
from r2mkl.features.speech.frames import Frames

Description: TypeAlias = Mapping[str, Any]  # plain data and arrays; "kind" is a key of `_READERS`
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewInputs:
    """`keys` are named columns, of shape (rows,), that say which row is which."""

    X: Array | Frames
    keys: dict[str, Array]


def describe_inputs(data: Dataset) -> dict[str, Any]:
    X = data.X
    if isinstance(X, Frames):
        return {"kind": "audio", "rate": X.rate, "window": X.window, "step": X.step}
    if X.ndim > 2:
        height, width, channels = np.atleast_3d(X[0]).shape
        form = ImageForm(height, width, channels, is_deep=X.dtype != np.uint8)
        return {"kind": "images", "form": list(form), **(data.schema or {})}
    table = describe_columns(data.layout.names, X.shape[1])
    return table | {"schema": data.schema or table["schema"], "ranges": column_ranges(X)}


def describe_columns(names: Sequence[str], width: int) -> dict[str, Any]:
    """Describe one table of numbers. Without `names`, its columns go by position."""
    columns = list(names) or [str(number + 1) for number in range(width)]
    file = FileSchema(name="table", columns=columns, features=columns, has_header=bool(names))
    return {"kind": "table", "schema": Schema(label="label", files=[file]).model_dump(mode="json")}


def read_inputs(description: Description, files: Sequence[str], /, **options: Any) -> NewInputs:
    """`options` are those of `read_new_rows`, and only tables take any."""
    if (kind := description["kind"]) != "table" and options:
        raise InputError(f"the model takes {kind}, and {next(iter(options))} is for tables")
    check_options(options)
    return _READERS[kind](description, files, **options)


def read_frame(description: Description, frame: Any) -> Array:
    X = rows_from_frame(description["schema"], frame).X
    _check_ranges(description, X)
    return X


def _check_ranges(description: Description, X: Array) -> None:
    if "ranges" in description:  # a bare estimator has none
        warn_if_outside(X, description["ranges"], _layout(description))


def _layout(description: Description) -> Layout:
    return Schema.model_validate(description["schema"]).layout()


def _table(description: Description, files: Sequence[str], **options: Any) -> NewInputs:
    rows = read_new_rows(description["schema"], files, **options)
    if rows.ids is None and (id_column := description["schema"].get("id")):
        _log.info("there is no column %r, so rows have no IDs; --id names another", id_column)
    _check_ranges(description, rows.X)
    gaps = np.isnan(rows.X)
    if len(empty := np.flatnonzero(gaps.all(axis=1))):
        names = (empty + 1).astype(str) if rows.ids is None else rows.ids[empty]
        _log.warning(
            "these rows have no values, so their predictions are guesses: %s",
            quoted(names.tolist()),
        )
    elif gaps.any() and not any(file["is_kernel"] for file in description["schema"]["files"]):
        _log.info(
            "%s will be filled with training means, in %s",
            counted(int(gaps.sum()), "missing cell"),
            quoted(np.array(_layout(description).names)[gaps.any(axis=0)]),
        )
    return NewInputs(rows.X, {} if rows.ids is None else {rows.id_name or "id": rows.ids})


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
    "table": _table,
}
