"""Images in a folder for each class, and the source `images`, which also takes a list of them."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import check_value
from r2mkl.core.text import some
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.file import is_image, open_image
from r2mkl.datasets.images.listing import EyeColumns, ImageList
from r2mkl.datasets.images.stack import Size, stack_images
from r2mkl.datasets.parts import PART_NAMES, PARTS, Part, split_masks

_HIDDEN_BY_THE_SYSTEM = frozenset({"__macosx", "desktop.ini", "thumbs.db"})
_log = logging.getLogger(__name__)


def images(
    path: str,
    size: Size = None,
    file: str = "first",
    label: str = "last",
    groups: str | None = None,
    eyes: EyeColumns = None,
    encoding: str | None = None,
) -> Dataset:
    """Your own images, in a folder for each class or listed in a CSV file.

    Subfolders of a class belong to that class. To fix the split, put the same class folders under
    train and under test or val; with all three, val tunes and never trains. A list has a header and
    one row for each image.

    Parameters
    ----------
    path : str
        The folder, or the list.
    size : int, [height, width] or None
        The side, or the height and width, to which every image is stretched. By default, images of
        differing sizes take the median height and width, shrunk to at most 128.
    file : str
        The list's column of paths, which are relative to the list: a name, first or last.
    label : str
        The list's column of classes.
    groups : str or None
        The list's column of subjects, each of which stays on one side of every split.
    eyes : list of 4 str, or None
        The list's columns of one eye's x and y and then the other's, in pixels from the top left of
        the upright image. Each face is turned, scaled and shifted until its eyes are at 31% and 67%
        of the width and 30% of the height, as in FairFace. `size` is then 112 unless given, and
        what lies outside the photograph is black. The eyes may come in either order, so a face must
        be less than a quarter turn from upright.
    encoding : str or None
        The list's encoding, if it is not UTF-8.

    Notes
    -----
    Images are AVIF, BMP, GIF, JPEG, JPEG 2000, PNG, PNM, TGA, TIFF or WebP, and other files are
    skipped with a note. There are three channels if any file has colour, and otherwise one.
    Transparency is laid over white, and EXIF rotation is applied. 16-bit or floating-point grey
    becomes float32, in which 65,535 or 1.0 is 255, while 16-bit colour keeps 8 bits. Of several
    frames or pages, the first is read. A damaged image, an empty class, and a missing or repeated
    image in a list are errors.
    """
    check_value(images, "size", size)
    check_value(images, "eyes", eyes)
    root = Path(path).absolute()
    if root.is_file():
        return ImageList.read(root, encoding).load(size, file, label, groups, eyes)
    if not root.is_dir():
        raise InputError(
            f"{root} is not a folder or a file; `path` must hold a folder for each class, or be a "
            "CSV file of paths and labels"
        )
    if (file, label, groups, eyes) != ("first", "last", None, None):
        raise InputError(
            f"{root} is a folder, so it has no columns for `file`, `label`, `groups` or `eyes` to "
            "name; list the images in a CSV file, and give that as `path`"
        )
    return _in_class_folders(root, size)


def _in_class_folders(root: Path, size: Size) -> Dataset:
    """Read `root/CLASS/*`, or `root/PART/CLASS/*` with the parts train, and val or test or both.

    Rows are ordered by part, class and file name.
    """
    classes = {part: _class_folders(folder) for part, folder in _part_folders(root).items()}
    for folders in classes.values():
        _require_same_classes(classes["train"], folders)
    members = _images_by_class([folder for part in PARTS for folder in classes.get(part, [])])
    files = [file for found in members.values() for file in found]
    _note_skipped(root, set(files_under(root)).difference(files))
    _note_nested(root, members)
    is_test, is_development = split_masks(
        {part: sum(len(members[each]) for each in folders) for part, folders in classes.items()}
    )
    return Dataset(
        X=stack_images(files, open_image, size, str(root)),
        y=np.array([folder.name for folder, found in members.items() for _ in found]),
        is_test=is_test,
        is_development=is_development,
        name=root.name,
        ids=np.array([file.relative_to(root).as_posix() for file in files]),
    )


def _visible(folder: Path) -> list[Path]:
    # By name, since the order of paths depends on the platform.
    return [
        entry
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name)
        if not entry.name.startswith(".") and entry.name.lower() not in _HIDDEN_BY_THE_SYSTEM
    ]


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder) if entry.is_dir()]


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise InputError(f"{folder} is a link to a folder that holds it; remove the link")
    for entry in _visible(folder):
        yield from files_under(entry, (*above, real)) if entry.is_dir() else [entry]


def _part_folders(root: Path) -> dict[Part, Path]:
    folders = _subfolders(root)
    named = {
        part: found
        for part in PARTS
        if (found := [each for each in folders if PART_NAMES.get(each.name.lower()) == part])
    }
    # Beside `bus` and `car`, a folder `train` is a class.
    if "train" not in named or len(named) == 1 < len(folders):
        return {"train": root}
    for first, *others in named.values():
        if others:
            raise InputError(f"{first} and {others[0]} name the same part; merge them")
    return {part: found[0] for part, found in named.items()}


def _class_folders(folder: Path) -> list[Path]:
    if not (classes := _subfolders(folder)):
        raise InputError(
            f"{folder} has no class folders; put each image in a folder named after its class"
        )
    return classes


def _require_same_classes(training: list[Path], others: list[Path]) -> None:
    differences = [
        f"only {these[0].parent} has {some(map(repr, sorted(extra)))}"
        for these, those in ((training, others), (others, training))
        if (extra := {each.name for each in these} - {each.name for each in those})
    ]
    if differences:
        raise InputError(
            f"the classes differ: {'; '.join(differences)}. Give both the same class folders."
        )


def _images_by_class(folders: list[Path]) -> dict[Path, list[Path]]:
    members = {folder: list(filter(is_image, files_under(folder))) for folder in folders}
    for folder, found in members.items():
        if not found:
            raise InputError(
                f"the class folder {folder} holds no image in a readable format, such as JPEG, PNG "
                "or TIFF; add some, or remove the folder"
            )
    return members


def _note_skipped(root: Path, skipped: set[Path]) -> None:
    if skipped:
        names = sorted(file.relative_to(root).as_posix() for file in skipped)
        kinds = Counter(Path(name).suffix.lower() or "without a suffix" for name in names)
        _log.warning(
            "%s: skipped files that are not images in a class folder (%s): %s",
            root,
            some(f"{count:,} {kind}" for kind, count in kinds.most_common()),
            some(names),
        )


def _note_nested(root: Path, members: dict[Path, list[Path]]) -> None:
    """Subfolders may be meant, or `path` may be one level too high."""
    for folder, found in members.items():
        for file in found:
            if file.parent != folder:
                example = file.relative_to(root).as_posix()
                _log.info(
                    "%s: subfolders count, so %s has the class %r", root, example, folder.name
                )
                return
