"""Caltech-101: photographs of 101 kinds of object, and a class of background clutter."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.files.atomic import atomic_write
from r2mkl.core.parameters import Count, check_value
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.file import open_image
from r2mkl.datasets.images.stack import Size, stack_images
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download, unpack
from r2mkl.datasets.subsets import file_patterns

_FOLDER = "101_ObjectCategories"
_TARBALL = f"{_FOLDER}.tar.gz"
_OFFICIAL_IMAGES = 9144
_MAX_NAMED = 3  # classes in the data set's name


def caltech101(
    classes: Annotated[Sequence[str], Field(min_length=2)] | None = None,
    per_class: Count | None = None,
    size: Size = 128,
) -> Dataset:
    """Caltech-101: photographs of 101 kinds of object, and the class BACKGROUND_Google.

    It is downloaded on first use (137 MB). A copy of your own belongs in
    $R2MKL_DATA/caltech101/101_ObjectCategories, and results on an incomplete copy say so. Rows are
    ordered by class and file name.

    Parameters
    ----------
    classes : list of str or None
        The folders to read, by default all 102. Two or three also name the data set.
    per_class : int or None
        Read only the first so many images of each class. 30 with `test_size: 0.5` gives 15 training
        and 15 test images.
    size : int or [height, width]
        The side, or the height and width, to which every image is stretched.
    """
    for name, value in {"classes": classes, "per_class": per_class, "size": size}.items():
        check_value(caltech101, name, value)
    root = _locate()
    on_disk = _images_by_class(root)
    for name in classes or ():
        if name not in on_disk:
            raise InputError(f"{root}: {unknown('class', name, on_disk)}")
    chosen = {name: on_disk[name][:per_class] for name in sorted(set(classes or on_disk))}
    files = [file for found in chosen.values() for file in found]
    n_images = sum(map(len, on_disk.values()))
    caveat = f"a subset of Caltech-101: {n_images:,} of its {_OFFICIAL_IMAGES:,} images"
    return Dataset(
        X=stack_images(files, open_image, size, str(root)),
        y=np.array([file.parent.name for file in files]),
        caveat=caveat if n_images < _OFFICIAL_IMAGES else "",
        subset={"files": file_patterns(files, root)} if n_images < _OFFICIAL_IMAGES else None,
        name=" vs ".join(classes) if classes and len(classes) <= _MAX_NAMED else "",
    )


def _images_by_class(root: Path) -> dict[str, list[Path]]:
    members: dict[str, list[Path]] = {}
    for file in sorted(root.glob("*/image_*.jpg"), key=lambda file: file.name):
        members.setdefault(file.parent.name, []).append(file)
    if not members:
        raise InputError(
            f"{root} holds no files like ant/image_0001.jpg. Delete it to have it downloaded again."
        )
    return members


def _locate() -> Path:
    entry = catalogue()["caltech101"]
    for root in (entry.folder / _FOLDER, entry.folder / "caltech-101" / _FOLDER):
        if root.is_dir():
            return root
    tarball = entry.folder / _TARBALL
    if not tarball.is_file():
        _extract_tarball(download(entry, entry.folder), tarball)
    return unpack(tarball, _FOLDER)


def _extract_tarball(archive: Path, target: Path) -> None:
    """Take the original archive out of the publisher's zip file, which wraps it."""
    with zipfile.ZipFile(archive) as outer, atomic_write(target) as file:
        file.write(outer.read(f"caltech-101/{_TARBALL}"))
