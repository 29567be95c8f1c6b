"""Chars74K: English characters cut out of street scenes, 15 training and 15 test images a class."""

import string
from dataclasses import replace
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import check_value
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.file import open_image
from r2mkl.datasets.images.stack import Size, stack_images
from r2mkl.datasets.published.catalogue import Entry, catalogue
from r2mkl.datasets.published.download import download, is_offline, unpack
from r2mkl.datasets.subsets import file_patterns
from r2mkl.datasets.tables.sheets.matlab import load_variables

CLASSES = string.digits + string.ascii_uppercase + string.ascii_lowercase
_LABEL_OF = {f"Sample{number:03d}": label for number, label in enumerate(CLASSES, start=1)}
_PER_CLASS = 15
_N_GOOD_IMAGES = 7_705
_IMAGES = Path("English/Img")
_LISTS = Path("Lists/English/Img/lists.mat")


def chars74k(path: str | None = None, size: Size = 64) -> Dataset:
    """The English characters of Chars74K: 62 classes, of 15 training and 15 test images each.

    EnglishImg.tgz and Lists.tgz are downloaded, unless they are found packed or unpacked. With the
    lists, the split is the official one. With only the images it is a fixed draw, and every result
    says so.

    Parameters
    ----------
    path : str or None
        The folder of the archives, by default $R2MKL_DATA/chars74k.
    size : int or [height, width]
        The side, or the height and width, to which every image is stretched.
    """
    check_value(chars74k, "size", size)
    entry = catalogue()["chars74k"]
    root = Path(path) if path else entry.folder
    _provide(entry, root)
    if (root / "Lists").exists():
        (train, test), caveat = _listed_split(entry, root), ""
    else:
        train, test, caveat = _drawn_split(entry, root)
    files = [*train, *test]
    subset = {"train_files": file_patterns(train, root), "test_files": file_patterns(test, root)}
    return Dataset(
        X=stack_images(files, open_image, size, str(root)),
        y=np.array([_LABEL_OF[file.parent.name] for file in files]),
        is_test=np.arange(len(files)) >= len(train),
        ids=np.array([file.stem for file in files]),
        caveat=caveat,
        subset=subset if caveat else None,
    )


def _lists_entry(images: Entry) -> Entry:
    return replace(images, url=images.url.replace(images.file_name, "Lists.tgz"), checksum=None)


def _provide(entry: Entry, root: Path) -> None:
    """Unpack the archives that are there, and download only if the images are not unpacked yet."""
    lists = _lists_entry(entry)
    if not (root / _IMAGES).is_dir():
        archive = download(entry, root)
        # Before the images are unpacked, or a failure here would go unnoticed the next time.
        if not is_offline() and not (root / "Lists").exists():
            download(lists, root)
        unpack(archive, "English")
    if (root / lists.file_name).exists() and not (root / "Lists").exists():
        unpack(root / lists.file_name, "Lists")


def _listed_split(entry: Entry, root: Path) -> tuple[list[Path], list[Path]]:
    try:
        lists = load_variables((root / _LISTS).read_bytes(), simplify_cells=True)["list"]
        # Each column is a split, counted from 1. Only the last trains on 15 images a class.
        train, test = (
            [root / _IMAGES / f"{lists['ALLnames'][row - 1].strip()}.png" for row in rows[:, -1]]
            for rows in (lists["TRNind"], lists["TSTind"])
        )
        _check_split(train, test)
    except Exception as error:  # a broken MATLAB file can raise nearly anything
        raise InputError(
            f"cannot read {root / _LISTS}: {error}. Replace it with the one in "
            f"{_lists_entry(entry).url}."
        ) from error
    if missing := [file for file in (*train, *test) if not file.is_file()]:
        raise InputError(
            f"{len(missing):,} images of the official split are missing, such as {missing[0]}. "
            f"Unpack {entry.url} in {root}, or remove the lists to have a split drawn."
        )
    return train, test


def _check_split(train: list[Path], test: list[Path]) -> None:
    expected = sorted([*_LABEL_OF] * _PER_CLASS)
    is_balanced = all(sorted(f.parent.name for f in part) == expected for part in (train, test))
    if not is_balanced or len({*train, *test}) < 2 * len(expected):
        raise ValueError(
            f"its last split is not {_PER_CLASS} training and {_PER_CLASS} other images a class"
        )


def _drawn_split(entry: Entry, root: Path) -> tuple[list[Path], list[Path], str]:
    """Shuffle each class's files, in the order of their names, and take the first 15 and 15."""
    rng = np.random.RandomState(0)  # NumPy promises never to change this generator's stream
    train: list[Path] = []
    test: list[Path] = []
    n_found = 0
    for name in _LABEL_OF:
        folder = root / _IMAGES / "GoodImg" / "Bmp" / name
        files = sorted(folder.glob("img*.png"))
        if len(files) < 2 * _PER_CLASS:
            raise InputError(
                f"{folder} holds {len(files)} images, and the split needs {2 * _PER_CLASS}. "
                f"Unpack {entry.url} in {root}."
            )
        drawn = [files[index] for index in rng.permutation(len(files))]
        train += drawn[:_PER_CLASS]
        test += drawn[_PER_CLASS : 2 * _PER_CLASS]
        n_found += len(files)
    caveat = (
        f"not the official Chars74K split, whose lists are absent: a fixed draw of {_PER_CLASS} "
        f"training and {_PER_CLASS} test images a class"
    )
    if n_found < _N_GOOD_IMAGES:
        caveat += f", from a subset of {n_found:,} of the {_N_GOOD_IMAGES:,} images"
    return train, test, caveat
