"""A file's bytes, unpacked, and its text."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting_damage
from r2mkl.core.files.decoding import decode_chunks
from r2mkl.datasets.tables.options import NAME_ENCODING, Format

_BLOCK_SIZE = 1_000_000
_FIRST_LINES = 5  # the least in the first block, from which a file's conventions are told
_HEAD_BYTES = 4096
_UTF16 = rb"\xff\xfe|\xfe\xff"
_FEWER = "save fewer rows or columns"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class Content:
    """The file at `path`, and the `options` by which to read it.

    A first row that holds any of the `expected` names is a header. The bytes are `held` in memory
    if they came from a pipe or were packed.
    """

    path: str
    options: Format
    expected: Collection[str] = ()
    held: bytes | None = None

    def open(self) -> IO[bytes]:
        return Path(self.path).open("rb") if self.held is None else io.BytesIO(self.held)

    def read(self, n_bytes: int = -1) -> bytes:
        with self.open() as file:
            return file.read(n_bytes)

    @contextmanager
    def copy_on_disk(self) -> Iterator[str]:
        """Yield the path of a temporary copy, for the libraries that read nothing else."""
        with TemporaryDirectory() as folder:
            (copy := Path(folder, "table")).write_bytes(self.read())
            yield str(copy)

    def starts_with(self, pattern: bytes) -> bool:
        return re.match(pattern, self.read(_HEAD_BYTES)) is not None

    @cached_property
    def members(self) -> list[str]:
        """The files in it, if it is a zip archive, whose unpacked size must fit in memory."""
        if not self.starts_with(b"PK\3\4"):
            return []
        with suspecting_damage(), self.open() as file:
            members = zipfile.ZipFile(file).infolist()
        require_contents(sum(member.file_size for member in members))
        return [member.filename for member in members]

    @property
    def is_text(self) -> bool:
        """Whether it is UTF-16, or begins with at most a few NUL bytes."""
        return self.starts_with(_UTF16 + rb"|(?:[^\0]*+\0){0,5}+[^\0]*+\Z")

    def blocks(self, n_skipped: int = 0) -> Iterator[str]:
        """Yield the text in blocks of whole lines, so that a large file is never held at once."""
        pending, n_lines = "", -n_skipped  # lines are counted only as far as the first block needs
        with self.open() as file:
            for text in decode_chunks(file, self.options.encoding, NAME_ENCODING):
                if n_lines < _FIRST_LINES:
                    n_to_skip, n_lines = max(-n_lines, 0), n_lines + text.count("\n")
                    text = text.split("\n", n_to_skip)[-1] if n_lines >= 0 else ""
                pending += text
                if len(pending) >= _BLOCK_SIZE and n_lines >= _FIRST_LINES and "\n" in text:
                    end = pending.rindex("\n") + 1
                    yield pending[:end]
                    pending = pending[end:]
        yield pending.removesuffix("\x1a") + "\n"  # DOS marks the end of a file so

    @cached_property
    def first_block(self) -> str:
        """The start of the text, from which its format is told."""
        is_binary = not (self.options.encoding or self.is_text)
        if is_binary or len(re.findall("[\0-\x08]", (block := next(self.blocks()))[:1000])) > 5:
            raise InputError(f"it is in no format that can be read. If it is text, {NAME_ENCODING}")
        return block

    def details(self, format_name: str) -> dict[str, str]:
        """Say how a text file was read."""
        encoding = "utf-16" if self.starts_with(_UTF16) else self.options.encoding or "utf-8"
        return {"format": format_name, "encoding": encoding}

    @cached_property
    def lines(self) -> list[str]:
        return [line for block in self.blocks() for line in block.split("\n")[:-1]]


def load(path: str, options: Format, expected: Collection[str] = ()) -> Content:
    """Open a file or a pipe, and unpack it if it is compressed."""
    content = Content(path, options, expected)
    try:
        require_contents(Path(path).stat().st_size)
        with content.open() as file:
            if not file.seekable():
                content = replace(content, held=_to_the_end(file))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}{_near_file(Path(path))}") from error
    for signature, unpacker in _UNPACKERS.items():
        if content.starts_with(signature):
            with suspecting_damage(), content.open() as file:
                return replace(content, held=_to_the_end(unpacker(file)))
    files = [name for name in content.members if not re.search(r"^__MACOSX/|/$", name)]
    if len(files) == 1 and not files[0].endswith((".npy", ".xml")):
        with suspecting_damage(), content.open() as file:
            return replace(content, held=zipfile.ZipFile(file).read(files[0]))
    return content


def import_extra(module: str, format_name: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{format_name} files need `pip install 'r2mkl[formats]'`") from None


def require_room(n_cells: float, n_columns: int = 0) -> None:
    """Refuse too many cells. Give `n_columns` where a few bytes can claim any number of them."""
    n_bytes = limits.PER_CELL * n_cells + limits.PER_COLUMN * n_columns
    limits.require_memory(n_bytes, f"its {n_cells:,.0f} cells", _FEWER)


def require_contents(n_bytes: float) -> None:
    limits.require_memory(limits.PER_FILE_BYTE * n_bytes, "its unpacked contents", _FEWER)


def _near_file(path: Path) -> str:
    names = [] if path.exists() else [other.name for other in path.parent.glob("*")]
    near = get_close_matches(path.name, names, n=1, cutoff=0.8)
    return f"; did you mean {near[0]!r}?" if near else ""


def _to_the_end(file: IO[bytes]) -> bytes:
    """Read a pipe or a compressed file, whose size is not known beforehand."""
    whole = io.BytesIO()
    while whole.write(file.read(_BLOCK_SIZE)):
        require_contents(whole.tell())
    return whole.getvalue()
