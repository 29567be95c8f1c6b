"""A file's bytes, decompressed, and its text."""

import codecs
import gzip
import io
import logging
import re
import zipfile
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.datasets.tables.wording import option

_CHUNK = 1 << 24
_REMEDY = "save fewer rows or columns"
_SAVE_AS = "save it as CSV, xlsx or Parquet"
_NOT_TABLES = {
    rb"\s*\Z": "it is empty",
    rb"version https://git-lfs": "this is a Git LFS pointer and not the data; run `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html)": "this is a web page and not the data; download the raw file",
    rb"\x80[\x02-\x05]": f"this is a Python pickle, which is never loaded; {_SAVE_AS}",
    rb"\xd0\xcf\x11\xe0": f"this is an old (.xls) or password-protected workbook; {_SAVE_AS}",
    rb"MATLAB 7\.3": "this is a MATLAB 7.3 file; save it with the option -v7",
    rb"\x89HDF": f"this is an HDF5 file; {_SAVE_AS}",
    rb"RD[XA]\d\n|X\n\0\0\0|\$FL[23]@|<stata_dta>": f"this is R, SPSS or Stata data; {_SAVE_AS}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x9d": "it is compressed, not with gzip; unpack it",
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Content:
    path: str
    data: bytes
    given_encoding: str | None = None

    @cached_property
    def members(self) -> list[str]:
        """The files in it, if it is a zip archive, whose unpacked size must fit in memory."""
        if not self.data.startswith(b"PK\3\4"):
            return []
        with suspecting_damage():
            files = zipfile.ZipFile(io.BytesIO(self.data)).infolist()
        require_contents(sum(file.file_size for file in files))
        return [file.filename for file in files]

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if self.data.startswith(mark):
                return encoding
        if self.data[1:8:2] == bytes(4) or self.data[0:8:2] == bytes(4):
            return "utf-16-le" if self.data[0] else "utf-16-be"
        try:
            self.data.decode()
        except UnicodeDecodeError:
            return "cp1252"
        return "utf-8"

    @cached_property
    def lines(self) -> list[str]:
        if self.members:
            raise InputError(
                f"this is a zip archive or an unknown workbook; unpack it or {_SAVE_AS}"
            )
        remedy = f"if it is text, name its encoding with {option('encoding')}"
        try:
            text = self.data.decode(self.encoding).removeprefix("\ufeff").removesuffix("\x1a")
        except (UnicodeError, LookupError) as error:
            raise InputError(f"it cannot be read as {self.encoding} ({error}); {remedy}") from error
        if len(re.findall("[\0-\x08]", text[:1000])) > 5:
            raise InputError(f"it is in no format that can be read; {remedy}")
        if self.encoding == "cp1252" and not self.given_encoding:
            _log.info(
                "%s is not UTF-8, so it is read as Windows-1252; %s changes that",
                self.path,
                option("encoding"),
            )
        return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def load(path: str, encoding: str | None = None) -> Content:
    try:
        require_contents(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            data = _to_the_end(file)
    except FileNotFoundError as error:
        raise InputError(f"cannot read it: {error.strerror}{_near_file(Path(path))}") from error
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    if data.startswith(b"\x1f\x8b"):
        with suspecting_damage(), gzip.open(io.BytesIO(data)) as unpacking:
            data = _to_the_end(unpacking)
    for signature, problem in _NOT_TABLES.items():
        if re.match(signature, data.removeprefix(codecs.BOM_UTF8)):
            raise InputError(problem)
    return Content(path, data, encoding)


def require_room(n_cells: float, n_columns: int = 0) -> None:
    """Give `n_columns` where a file can claim any number of them in a few bytes."""
    n_bytes = limits.PER_CELL * n_cells + limits.PER_COLUMN * n_columns
    limits.require_memory(n_bytes, f"its {n_cells:,.0f} cells", _REMEDY)


def require_contents(n_bytes: float) -> None:
    limits.require_memory(limits.PER_FILE_BYTE * n_bytes, "its unpacked contents", _REMEDY)


def _near_file(absent: Path) -> str:
    names = {path.name for path in absent.parent.glob("*")} - {absent.name}
    near = get_close_matches(absent.name, names, n=1, cutoff=0.8)
    return f"; did you mean {near[0]!r}?" if near else ""


def _to_the_end(file: io.BufferedIOBase) -> bytes:
    """Neither a pipe nor gzip tells the size beforehand."""
    chunks: list[bytes] = []
    while chunk := file.read(_CHUNK):
        chunks.append(chunk)
        require_contents(sum(map(len, chunks)))
    return b"".join(chunks)
