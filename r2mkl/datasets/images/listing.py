"""Images that a CSV file lists, with their labels and perhaps their subjects and eyes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.images.eyes import Eyes
from r2mkl.datasets.images.file import form_of, open_image
from r2mkl.datasets.images.stack import Size, stack_images
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.reading import read_sheet

# The columns of one eye's x and y, then the other's.
EyeColumns: TypeAlias = Annotated[Sequence[str], Field(min_length=4, max_length=4)] | None

ALIGNED_SIDE = 112
_LEAST_EYE_DISTANCE = 2  # pixels; more than any two shares of an image are apart


@dataclass(frozen=True)
class ImageList:
    """Some `rows` of the CSV file at `path`."""

    path: Path
    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> Self:
        """Read the rows under the header as text, indexed by their line numbers."""
        sheet = read_sheet(str(path), Format(header_rows=1, skip_footer=0, encoding=encoding))
        columns = [sheet.cells[:, column].texts() for column in range(len(sheet.names))]
        return cls(path, pd.DataFrame(list(zip(*columns, strict=True)), sheet.places, sheet.names))

    def load(
        self, size: Size, file: str, label: str, groups: str | None, eyes: EyeColumns
    ) -> Dataset:
        """Read the images in the order of the rows. The arguments are the source `images`'s."""
        if self.rows.empty:
            raise InputError(f"{self.path} lists no images; it needs a header, then a row for each")
        if (self.path.parent / self._name(file)).is_file():
            raise InputError(f"{self.path} starts with an image; add a header, such as file,label")
        self._require_distinct([file, label, *([groups] if groups else []), *(eyes or [])])
        if pair := twins(dict.fromkeys(y := self._text(label))):
            problem = f"the labels {pair[0]!r} and {pair[1]!r} look like one class; make them equal"
            raise self._fault(y.index(pair[1]), problem)
        subjects = np.array(self._text(groups)) if groups else None
        ids, files, framings = self.images(file, eyes)
        size = size or (ALIGNED_SIDE if eyes else None)
        return Dataset(
            X=stack_images(files, open_image, size, str(self.path), framings),
            y=np.array(y),
            groups=subjects,
            name=self.path.name,
            ids=np.array(ids),
            schema={"file": file, "eyes": eyes and list(eyes)},
        )

    def images(
        self, file: str, eyes: EyeColumns
    ) -> tuple[list[str], list[Path], list[Eyes] | None]:
        """Return each image's path as written and as found, and where its eyes are."""
        files = self._files(ids := self._text(file))
        return ids, files, self._eyes(eyes, files) if eyes else None

    def _fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.rows.index[row]}: {problem}")

    def _name(self, column: str) -> str:
        names = list(self.rows.columns)
        name = column if column in names else {"first": names[0], "last": names[-1]}.get(column)
        if name is None:
            raise InputError(f"{self.path}: {unknown('column', column, names)}")
        if names.count(name) > 1:
            raise InputError(f"{self.path}: several columns are named {name!r}; rename them")
        return name

    def _require_distinct(self, columns: Sequence[str]) -> None:
        names = [self._name(column) for column in columns]
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"{self.path}: the column {name!r} is used twice; `file`, `label`, `groups` "
                    "and `eyes` each need their own"
                )

    def _text(self, column: str) -> list[str]:
        name = self._name(column)
        cells = self.rows[name].tolist()
        if "" in cells:
            raise self._fault(cells.index(""), f"{name!r} is empty; fill it in, or remove the row")
        return cells

    def _files(self, ids: Sequence[str]) -> list[Path]:
        files = [self.path.parent / name.replace("\\", "/") for name in ids]
        if absent := [row for row, file in enumerate(files) if not file.is_file()]:
            raise self._fault(
                absent[0],
                f"there is no file {files[absent[0]]} ({len(absent):,} of {len(files):,} are "
                "missing). `file` names the column of paths, which are relative to the CSV file.",
            )
        first_rows: dict[Path, int] = {}
        for row, file in enumerate(files):
            if (first := first_rows.setdefault(file, row)) != row:
                raise self._fault(
                    row,
                    f"{ids[row]} is also on line {self.rows.index[first]}, so it could be both "
                    "trained and tested on; list each image once",
                )
        return files

    def _numbers(self, column: str) -> Array:
        cells = self._text(column)
        numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
        if not (is_finite := np.isfinite(numbers)).all():
            row = int(is_finite.argmin())
            raise self._fault(row, f"{column!r} must be a number of pixels; got {cells[row]!r}")
        return numbers

    def _eyes(self, columns: Sequence[str], files: Sequence[Path]) -> list[Eyes]:
        coordinates = np.column_stack([self._numbers(column) for column in columns])
        found = []
        for row, (file, points) in enumerate(
            zip(files, coordinates.reshape(-1, 2, 2), strict=True)
        ):
            with open_image(file) as image:
                height, width, *_ = form_of(image)
            eyes = Eyes(*(complex(x, y) for x, y in points))
            is_inside = ((points >= 0) & (points < (width, height))).all()
            if not is_inside or abs(eyes.one - eyes.other) < _LEAST_EYE_DISTANCE:
                raise self._fault(
                    row,
                    f"the eyes {points.tolist()} must be two points of the image, which is {width} "
                    f"wide and {height} high; `eyes` names x, y, x, y in pixels from the top left",
                )
            found.append(eyes)
        return found
