"""Images or feature rows, and their labels, in a NumPy archive."""

import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from r2mkl.core.errors import InputError, suspecting, suspecting_damage, unknown, within
from r2mkl.core.files.npy import read_array
from r2mkl.core.limits import require_memory
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.parts import PART_NAMES, Part, split_masks
from r2mkl.datasets.screening.columns import Meaning, meaning_of
from r2mkl.datasets.screening.matrix import screened

_KEYS: dict[Part, tuple[str, str]] = {
    "train": ("x", "y"),
    "val": ("x_val", "y_val"),
    "test": ("x_test", "y_test"),
}
_INPUT_WORDS = ("x", "data", "features", "image", "images", "imgs", "inputs")
_LABEL_WORDS = ("y", "label", "labels", "target", "targets")
_MAX_CHANNELS = 4
_log = logging.getLogger(__name__)


def npz(
    path: str,
    x: str | None = None,
    y: str | None = None,
    x_val: str | None = None,
    y_val: str | None = None,
    x_test: str | None = None,
    y_test: str | None = None,
    channels_first: bool | None = None,
    groups: str | None = None,
    missing: Sequence[float] = (),
    as_is: Sequence[int] = (),
) -> Dataset:
    """Your own images or feature rows, in a NumPy archive. Nothing is unpickled.

    Arrays with the usual names are found: X and y, images and labels, Keras's x_train to y_test,
    and MedMNIST's train_images to test_labels. Otherwise name every array to use.

    Feature rows are screened as tables are. A column that counts the rows or names subjects becomes
    zero, subjects become the groups, and a value such as -999 stops the run.

    Parameters
    ----------
    path : str
        The archive.
    x, x_val, x_test : str or None
        The inputs that train, tune and test, of shape (n, features), (n, height, width), or that
        with channels.
    y, y_val, y_test : str or None
        Their labels: whole numbers or text of shape (n,) or (n, 1), or one-hot.
    channels_first : bool or None
        Whether channels come before height and width. By default they do if that axis has at most 4
        entries and the last has more.
    groups : str or None
        An array with an entry for each training row, which ties together rows that no split may
        part. By default it is the one called groups, subject, patient_id or the like, if any.
    missing : list of float
        What marks a missing cell in feature rows, such as -999.
    as_is : list of int
        Columns, counted from 1, to take for no ID, no subject and no holder of such codes.
    """
    keys = {"x": x, "y": y, "x_val": x_val, "y_val": y_val, "x_test": x_test, "y_test": y_test}
    with within(path), _open(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        given = {key: name for key, name in keys.items() if name is not None}
        pairs = _pairs(given or _usual_names(names), names)
        used = {name for pair in pairs.values() for name in pair}
        groups = groups or next(filter(_is_called_groups, sorted(set(names) - used)), None)
        if groups and groups not in names:
            raise InputError(unknown("array", groups, names))
        used.update(filter(None, [groups]))
        _require_room(archive, used)
        parts = {part: _rows(archive, *pair, channels_first) for part, pair in pairs.items()}
        for part, rows in parts.items():
            _require_match(pairs[part], rows, parts["train"])
        sizes = {part: len(rows[1]) for part, rows in parts.items()}
        subjects = _groups(_read(archive, groups), groups, sizes) if groups else None
    if unused := sorted(set(names) - used):
        _log.info("%s: left out the arrays %s", path, ", ".join(unused))
    inputs, labels = zip(*parts.values(), strict=True)
    is_test, is_development = split_masks(sizes)
    data = Dataset(
        X=np.ascontiguousarray(np.concatenate(inputs)),
        y=np.concatenate(labels),
        is_test=is_test,
        is_development=is_development,
        groups=subjects,
        name=Path(path).name,
        as_is=list(map(str, as_is)),
    )
    return screened(data, sizes["train"], missing) if inputs[0].ndim == 2 else data


def _open(path: str) -> ZipFile:
    remedy = "write it with numpy.savez(path, x=..., y=...)"
    try:
        with suspecting("it is damaged, or no archive, as a .npy file is none", remedy):
            return ZipFile(path)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error


def _usual_names(names: Collection[str]) -> dict[str, str]:
    """Map keys to the arrays with names such as `X`, `y_test` and `train_images`."""
    found: dict[str, str] = {}
    for name in names:
        words = re.split(r"[-_ ]", name.lower())
        part: Part = next((PART_NAMES[word] for word in words if word in PART_NAMES), "train")
        kind = "_".join(word for word in words if word not in PART_NAMES)
        if kind in _INPUT_WORDS + _LABEL_WORDS:
            key = _KEYS[part][kind in _LABEL_WORDS]
            if found.setdefault(key, name) != name:
                raise _name_them(f"both {found[key]!r} and {name!r} could be `{key}`", names)
    return found


def _pairs(chosen: dict[str, str], names: Collection[str]) -> dict[Part, tuple[str, str]]:
    """Return the names of each part's inputs and labels."""
    for name in chosen.values():
        if name not in names:
            raise InputError(unknown("array", name, names))
    pairs = {}
    for part, (x, y) in _KEYS.items():
        if part == "train" or x in chosen or y in chosen:
            if missing := [key for key in (x, y) if key not in chosen]:
                raise _name_them(f"found no array for `{missing[0]}`", names)
            pairs[part] = chosen[x], chosen[y]
    return pairs


def _name_them(problem: str, names: Collection[str]) -> InputError:
    return InputError(
        f"{problem}. It holds {', '.join(names) or 'nothing'}; name every array to use with the "
        "keys x and y, and for a split x_test and y_test"
    )


def _require_room(archive: ZipFile, names: Collection[str]) -> None:
    # Twice their size, since joining the parts copies them.
    n_bytes = 2 * sum(archive.getinfo(f"{name}.npy").file_size for name in names)
    require_memory(n_bytes, "its arrays", "save fewer rows, or a smaller type such as uint8")


def _rows(archive: ZipFile, x: str, y: str, channels_first: bool | None) -> tuple[Array, Array]:
    inputs, labels = _inputs(_read(archive, x), x, channels_first), _labels(_read(archive, y), y)
    if len(inputs) != len(labels):
        raise InputError(
            f"{x!r} has {len(inputs):,} rows and {y!r} has {len(labels):,}; the first axis of both "
            "must count the examples"
        )
    return inputs, labels


def _read(archive: ZipFile, name: str) -> Array:
    with within(repr(name)), suspecting_damage(), archive.open(f"{name}.npy") as member:
        array = read_array(member)
    if not array.ndim or not array.size:
        raise InputError(f"{name!r} has the shape {array.shape}; it needs a row for each example")
    if array.dtype.kind == "f":
        # NaN and infinity reach a row's extremes, which spares a mask as large as the array.
        within_row = tuple(range(1, array.ndim))
        finite = np.isfinite(array.min(axis=within_row)) & np.isfinite(array.max(axis=within_row))
        if not finite.all():
            raise InputError(
                f"{name}[{finite.argmin()}] contains NaN or infinity; mend or remove such rows "
                f"({np.sum(~finite):,} in all)"
            )
    return array


def _inputs(array: Array, name: str, channels_first: bool | None) -> Array:
    if array.dtype.kind not in "buif" or not 2 <= array.ndim <= 4:
        raise InputError(
            f"{name!r} holds {array.dtype} of shape {array.shape}; inputs must be numbers of shape "
            "(n, features), (n, height, width) or (n, height, width, channels)"
        )
    if array.ndim < 4:
        return array if array.ndim == 2 else array[..., None]
    if channels_first is None:
        channels_first = array.shape[1] <= _MAX_CHANNELS < array.shape[3]
    return np.moveaxis(array, 1, 3) if channels_first else array


def _labels(array: Array, name: str) -> Array:
    if array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        return array.argmax(axis=1)
    if array.ndim > 1:
        raise InputError(
            f"{name!r} has the shape {array.shape} and is not one-hot; each row needs one class"
        )
    if array.dtype.kind in "SU":
        with suspecting(f"the labels {name!r} are not UTF-8", "save them as str, not as bytes"):
            return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array
    if array.dtype.kind not in "buif" or (array % 1).any():
        raise InputError(f"{name!r} does not hold classes; labels must be whole numbers or text")
    return array.astype(np.int64)


def _is_called_groups(name: str) -> bool:
    singular = name.removesuffix("s")
    return name.lower() == "groups" or meaning_of(singular) is Meaning.SUBJECT


def _groups(array: Array, name: str, sizes: dict[Part, int]) -> Array:
    """Return the training rows' groups as text, and a group of its own for each other row."""
    if array.shape not in ((sizes["train"],), (sizes["train"], 1)):
        raise InputError(
            f"{name!r} has the shape {array.shape}; as the groups, it needs an entry for each of "
            f"the {sizes['train']:,} training rows"
        )
    others = range(sizes["train"], sum(sizes.values()))
    return np.array([*map(str, array.ravel().tolist()), *(f"row {row + 1}" for row in others)])


def _require_match(
    names: tuple[str, str], rows: tuple[Array, Array], training: tuple[Array, Array]
) -> None:
    (x, y), (inputs, labels), (train_inputs, train_labels) = names, rows, training
    if inputs.shape[1:] != train_inputs.shape[1:]:
        raise InputError(
            f"a row of {x!r} has the shape {inputs.shape[1:]}, and a training row "
            f"{train_inputs.shape[1:]}; make them equal"
        )
    if unseen := set(labels.tolist()) - set(train_labels.tolist()):
        raise InputError(
            f"{y!r} has the label {min(unseen)!r}, which no training row has; label all parts alike"
        )
