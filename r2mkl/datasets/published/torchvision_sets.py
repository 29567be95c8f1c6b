"""The classification data sets of torchvision, which is an optional dependency."""

import inspect
import logging
import operator
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.folders import data_folder
from r2mkl.core.parameters import check_value
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.stack import Size, stack_images
from r2mkl.datasets.parts import Part, split_masks
from r2mkl.datasets.published.download import is_offline

# No class declares the values of its `split`, so these are tried in turn.
_SPLITS: dict[Part, tuple[str, ...]] = {
    "train": ("train", "trainval", "train-standard"),
    "val": ("val", "valid"),
    "test": ("test",),
}
_log = logging.getLogger(__name__)


def torchvision(
    which: str, path: str | None = None, options: Mapping[str, Any] | None = None, size: Size = None
) -> Dataset:
    """Any of torchvision's classification sets. It needs `pip install 'r2mkl[torch]'`.

    The training, validation and test parts come from the class's `train` or `split` argument. If it
    has neither, or `options` choose one part, the rows are split at random. Images are converted
    and scaled as in the source `images`.

    Parameters
    ----------
    which : str
        A class of `torchvision.datasets`, such as FashionMNIST.
    path : str or None
        torchvision's `root`, by default $R2MKL_DATA/torchvision. Absent files are downloaded to it.
        A copy from elsewhere needs torchvision's layout, such as unpacked files in
        FashionMNIST/raw.
    options : dict or None
        Further arguments of the class, such as `{split: letters}` for EMNIST.
    size : int, [height, width] or None
        The side, or the height and width, to which every image is stretched.
    """
    check_value(torchvision, "size", size)
    root = Path(path) if path else data_folder() / "torchvision"
    parts = _Loader(_class_named(which), root, options or {}).parts()
    examples = [(part, index) for part, rows in parts.items() for index in range(len(rows))]
    targets = np.empty(len(examples), np.int64)

    @contextmanager
    def opened(row: int) -> Iterator[Image]:
        # A target comes only together with its image, so it is kept on the way.
        part, index = examples[row]
        try:
            image, targets[row] = _image_and_target(parts[part][index])
            yield image
        except Exception as error:  # each class has its own reader
            raise InputError(f"{which} in {root}, {part} example {index}: {error}") from error

    X = stack_images(range(len(examples)), opened, size, which)
    is_test, is_development = split_masks({part: len(rows) for part, rows in parts.items()})
    n_train = len(parts["train"])
    if np.array_equal(X[:n_train], X[n_train:]):  # QMNIST's `what` overrides `train`
        raise InputError(
            f"with these options, {which} has the same training and test images; add "
            "`train: true` to them, to split one part at random"
        )
    y = _labels(targets, parts["train"])
    return Dataset(X, y, is_test, is_development=is_development, name=which)


def _class_named(which: str) -> type:
    try:
        datasets = import_module("torchvision.datasets")
    except ImportError as error:
        raise InputError(
            f"the source torchvision needs the torch extra ({error}); install it with: "
            "pip install 'r2mkl[torch]'"
        ) from error
    classes = dict(inspect.getmembers(datasets, inspect.isclass))
    if which not in classes:
        raise InputError(unknown("torchvision data set", which, classes))
    return classes[which]


@dataclass(frozen=True)
class _Loader:
    kind: type
    root: Path
    options: Mapping[str, Any]

    def parts(self) -> dict[Part, Any]:
        accepted = _argument_names(self.kind)
        for name in self.options:
            if name in ("root", "download"):
                raise InputError(f"{name} is not an option; use `path` and R2MKL_OFFLINE")
            if name not in accepted:
                raise InputError(unknown(f"{self.kind.__name__} option", name, accepted))
        # `train` comes first, since in EMNIST `split` chooses a variant.
        chooser = next((name for name in ("train", "split") if name in accepted), None)
        if chooser is None or chooser in self.options:
            return {"train": self._load()}
        if chooser == "train":
            return {"train": self._load(train=True), "test": self._load(train=False)}
        offered = {part: self._first_offered(splits) for part, splits in _SPLITS.items()}
        if offered["train"] is None:
            raise InputError(f"{self.kind.__name__} has no split 'train'; give one in `options`")
        return {part: rows for part, rows in offered.items() if rows is not None}

    def _first_offered(self, splits: tuple[str, ...]) -> Any:
        for split in splits:
            try:
                rows = self._load(split=split)
            except InputError as error:
                if isinstance(error.__cause__, ValueError) and "argument split" in str(error):
                    continue
                raise
            if split != "test" or rows[0][1] is not None:
                return rows
            _log.warning("%s: left out the test split, which has no labels", self.kind.__name__)
        return None

    def _load(self, **part: Any) -> Any:
        try:
            # Standard output is for results, and some classes print there.
            with redirect_stdout(sys.stderr):
                return self._construct({"root": str(self.root), **self.options, **part})
        except InputError:
            raise
        except Exception as error:  # each class has its own reader
            raise InputError(
                f"torchvision could not load {self.kind.__name__} from {self.root}: "
                f"{str(error).rstrip('.')}. Its documentation gives the options and the files."
            ) from error

    def _construct(self, arguments: dict[str, Any]) -> Any:
        try:
            return self.kind(**arguments)
        except (RuntimeError, FileNotFoundError):  # how the classes say that files are absent
            if "download" not in _argument_names(self.kind):
                raise
        if is_offline():
            raise InputError(
                f"{self.kind.__name__} is not in {self.root}, and R2MKL_OFFLINE forbids downloads. "
                "Set `path` to a folder that torchvision has downloaded it to."
            )
        return self.kind(**arguments, download=True)


def _argument_names(kind: type) -> set[str]:
    """Follow `**kwargs` up through the base classes."""
    names = set()
    for base in kind.__mro__:
        if constructor := vars(base).get("__init__"):
            arguments = inspect.getfullargspec(constructor)
            names |= {*arguments.args[1:], *arguments.kwonlyargs}
            if not arguments.varkw:
                break
    return names


def _image_and_target(example: Any) -> tuple[Image, int]:
    match example:
        case (Image() as image, target) if np.ndim(target) == 0 and hasattr(target, "__index__"):
            return image, operator.index(target)
    raise ValueError("it is not one image with one class; choose a classification data set")


def _labels(targets: Ints, rows: Any) -> Array:
    """Name the classes, if the data set has one distinct name for each target."""
    listed = getattr(rows, "classes", None) or getattr(rows, "categories", ())
    names = [str(name) for name in listed]
    if targets.min() >= 0 and len(set(names)) == len(names) == targets.max() + 1:
        return np.array(names)[targets]
    return targets
