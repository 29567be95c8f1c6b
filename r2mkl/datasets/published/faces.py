"""Faces labelled by gender. Neither set has a direct download."""

from dataclasses import replace
from pathlib import Path

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Count
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.listing import ALIGNED_SIDE, ImageList
from r2mkl.datasets.images.stack import Size
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.subsets import file_patterns

_FAIRFACE_LISTS = ("labels.csv", "fairface_label_val.csv", "fairface_label_train.csv")
_FAIRFACE_MINORS = ("0-2", "3-9", "10-19")
_FERET_EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_PUBLISHED_IMAGES = 1755
_PUBLISHED_TEST_SIZE = 0.4


def fairface(
    path: str | None = None, size: Size = ALIGNED_SIDE, n_images: Count | None = _PUBLISHED_IMAGES
) -> Dataset:
    """FairFace's aligned adult faces, labelled by the gender that its annotators perceived.

    It is a much harder stand-in for FERET, and has no direct download. Its folder holds the images
    with padding 0.25 (val/1.jpg and so on) and a label file. The first of labels.csv (with the
    columns file and gender), fairface_label_val.csv and fairface_label_train.csv is read. Ages
    under 20 are left out, where ages are given.

    Parameters
    ----------
    path : str or None
        The label file or its folder, by default $R2MKL_DATA/fairface.
    size : int or [height, width]
        The side, or the height and width, to which every image is stretched.
    n_images : int or None
        Read only the first so many faces. The default is as many as the slides used, and None is
        all.
    """
    listing = _find(
        "fairface",
        path,
        _FAIRFACE_LISTS,
        "Unpack its images with padding 0.25 there, so that it holds val/1.jpg, and put the "
        "validation labels beside them as fairface_label_val.csv. To choose the faces yourself, "
        "write labels.csv with the columns file and gender.",
    )
    rows = listing.rows
    adults = rows[~rows["age"].isin(_FAIRFACE_MINORS)] if "age" in rows else rows
    chosen = adults.iloc[:n_images]
    faces = replace(listing, rows=chosen).load(size, "file", "gender", None, None)
    faces = replace(faces, subset={"files": file_patterns(chosen["file"])})
    caveat = (
        "FairFace as a stand-in for FERET; labels are perceived gender, as labelled by FairFace's "
        "annotators"
    )
    return replace(faces, name="", caveat=caveat, published_test_size=_PUBLISHED_TEST_SIZE)


def feret(path: str | None = None, size: Size = ALIGNED_SIDE, groups: str | None = None) -> Dataset:
    """FERET's portraits, labelled by gender, from your own licensed copy.

    Its folder holds your frontal images, and a labels.csv that you write from the ground truth
    files, with the columns file, gender, subject, left_eye_x, left_eye_y, right_eye_x and
    right_eye_y. Faces are aligned by their eyes as in the source `images`; leave those columns out
    if they are aligned already.

    Parameters
    ----------
    path : str or None
        labels.csv or its folder, by default $R2MKL_DATA/feret.
    size : int or [height, width]
        The side, or the height and width, of the aligned faces.
    groups : str or None
        The column whose rows every split keeps together. By default it is subject, if there is one.
    """
    listing = _find(
        "feret",
        path,
        ("labels.csv",),
        "It is licensed. Put your frontal images there, and list them in labels.csv with the "
        f"columns file, gender, subject, {', '.join(_FERET_EYES)}, taken from FERET's ground "
        "truth files. Paths are relative to the list. Leave out the eyes if the faces are aligned.",
    )
    eyes = _FERET_EYES if listing.rows.columns.isin(_FERET_EYES).any() else None
    groups = groups or ("subject" if "subject" in listing.rows else None)
    faces = listing.load(size, "file", "gender", groups, eyes)
    caveat = f"{len(faces.y):,} of FERET's images from your own list, not the slides' thumbnails"
    return replace(faces, name="", caveat=caveat, published_test_size=_PUBLISHED_TEST_SIZE)


def _find(name: str, path: str | None, lists: tuple[str, ...], advice: str) -> ImageList:
    entry = catalogue()[name]
    place = Path(path).absolute() if path else entry.folder
    for candidate in (place, *(place / each for each in lists)):
        if candidate.is_file():
            return ImageList.read(candidate)
    raise InputError(
        f"{name} has no direct download, and {place} holds no list of its images. Get it from "
        f"{entry.homepage} for that folder, or set dataset.path to another. {advice}"
    )
