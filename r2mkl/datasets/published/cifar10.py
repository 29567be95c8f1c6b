"""CIFAR-10, in its binary edition or its Python edition (the one torchvision keeps)."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.folders import data_folder
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download, unpack
from r2mkl.datasets.subsets import block_checksums

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_BATCHES = (*(f"data_batch_{number}" for number in range(1, 6)), "test_batch")
_IMAGE_BYTES = 3 * 32 * 32
_OFFICIAL_SIZES = (50_000, 10_000)


def _read_binary(path: Path) -> tuple[Array, Array]:
    records = np.fromfile(path, np.uint8)
    if records.size % (1 + _IMAGE_BYTES):
        raise ValueError(f"{records.size:,} bytes are not a whole number of records")
    records = records.reshape(-1, 1 + _IMAGE_BYTES)
    return records[:, 1:], records[:, 0]


class _ArrayUnpickler(pickle.Unpickler):
    """Builds plain containers and NumPy arrays, and so cannot be made to run code."""

    _ALLOWED = frozenset(
        {
            ("_codecs", "encode"),
            ("numpy", "dtype"),
            ("numpy", "ndarray"),
            ("numpy._core.multiarray", "_reconstruct"),
            ("numpy._core.numeric", "_frombuffer"),
        }
    )

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if (module, name) not in self._ALLOWED:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, which is not array data")
        return super().find_class(module, name)


def _read_pickle(path: Path) -> tuple[Array, Array]:
    with path.open("rb") as file:
        batch = _ArrayUnpickler(file, encoding="latin1").load()
    fields = {key.decode() if isinstance(key, bytes) else key: batch[key] for key in batch}
    return np.asarray(fields["data"], np.uint8), np.asarray(fields["labels"], np.uint8)


@dataclass(frozen=True)
class _Edition:
    folder: str
    archive: str
    suffix: str
    read: Callable[[Path], tuple[Array, Array]]


_BINARY = _Edition("cifar-10-batches-bin", "cifar-10-binary.tar.gz", ".bin", _read_binary)
_PYTHON = _Edition("cifar-10-batches-py", "cifar-10-python.tar.gz", "", _read_pickle)


def cifar10(path: str | None = None) -> Dataset:
    """CIFAR-10: 50,000 training and 10,000 test images of 32 x 32 x 3, in ten classes.

    The binary edition (170 MB) is downloaded and checked when no copy is found.

    Parameters
    ----------
    path : str or None
        A folder that holds cifar-10-batches-bin, cifar-10-batches-py or the archive of either, as a
        torchvision root does. By default $R2MKL_DATA/cifar10 and $R2MKL_DATA are searched.

    Notes
    -----
    The Python edition's pickles are read by an unpickler that can build only arrays. A copy with
    other numbers of images loads too, and every table and figure then says that it is not the
    official split.
    """
    roots = [Path(path)] if path else [catalogue()["cifar10"].folder, data_folder()]
    edition, folder = _locate(roots)
    files = [folder / f"{batch}{edition.suffix}" for batch in _BATCHES]
    planes, labels = zip(*(_read_batch(edition, file) for file in files), strict=True)
    *train_sizes, n_test = map(len, labels)
    if min(train_sizes) < max(train_sizes):
        short = files[np.argmin(train_sizes)]
        raise _damaged(edition, short, "it is shorter than the other training batches")
    n_train = sum(train_sizes)
    caveat = (
        f"not the official CIFAR-10 split: {n_train:,} training and {n_test:,} test images in "
        "place of 50,000 and 10,000"
    )
    is_official = (n_train, n_test) == _OFFICIAL_SIZES
    codes = np.concatenate(labels)
    return Dataset(
        X=_channels_last(planes),
        y=np.array(CLASSES)[codes],
        is_test=np.arange(n_train + n_test) >= n_train,
        caveat="" if is_official else caveat,
        subset=None if is_official else _subset(codes, np.concatenate(planes), n_train),
        files=[*files, *roots],
    )


def _channels_last(batches: Sequence[Array]) -> Array:
    """Join batches of colour planes into images of shape (n, 32, 32, 3), in one copy."""
    ends = np.cumsum([len(planes) for planes in batches])
    images = np.empty((ends[-1], 32, 32, 3), np.uint8)
    for planes, part in zip(batches, np.split(images, ends[:-1]), strict=True):
        np.stack(np.unstack(planes.reshape(-1, 3, 32, 32), axis=1), axis=-1, out=part)
    return images


def _subset(labels: Array, planes: Array, n_train: int) -> dict[str, list[str]]:
    parts = {"train_blocks": slice(n_train), "test_blocks": slice(n_train, None)}
    return {name: block_checksums(labels[rows], planes[rows]) for name, rows in parts.items()}


def _locate(roots: list[Path]) -> tuple[_Edition, Path]:
    places = [(edition, root) for root in roots for edition in (_BINARY, _PYTHON)]
    for edition, root in places:
        if (root / f"{_BATCHES[0]}{edition.suffix}").is_file():
            return edition, root
        if (root / edition.folder).is_dir():
            return edition, root / edition.folder
    for edition, root in places:
        if (root / edition.archive).is_file():
            return edition, unpack(root / edition.archive, edition.folder)
    return _BINARY, unpack(download(catalogue()["cifar10"], roots[0]), _BINARY.folder)


def _read_batch(edition: _Edition, file: Path) -> tuple[Array, Array]:
    if not file.is_file():
        raise _damaged(edition, file, "it is missing")
    try:
        planes, labels = edition.read(file)
    except Exception as error:  # a broken pickle can raise nearly anything
        raise _damaged(edition, file, str(error)) from error
    if not labels.size or planes.shape != (labels.size, _IMAGE_BYTES):
        raise _damaged(edition, file, "it does not hold 32 x 32 colour images")
    if labels.max() >= len(CLASSES):
        raise _damaged(edition, file, f"it holds the label {labels.max()}")
    return planes, labels


def _damaged(edition: _Edition, file: Path, why: str) -> InputError:
    return InputError(
        f"cannot read {file}: {why}. Put {edition.folder}/{file.name} from {edition.archive} "
        f"({catalogue()['cifar10'].homepage}) in its place."
    )
