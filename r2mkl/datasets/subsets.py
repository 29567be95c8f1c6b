"""Say briefly which part of a published data set was read, for whoever has all of it."""

import zlib
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from r2mkl.core.types import Array

BLOCK_RECORDS = 1000


def file_patterns(files: Iterable[Path | str], root: Path | None = None) -> list[str]:
    """List files under `root` in their order, neighbours in a folder as `ant/{1,3,2}.jpg`."""
    paths = (Path(file).relative_to(root) if root else Path(file) for file in files)
    patterns = []
    for (folder, suffix), neighbours in groupby(paths, lambda path: (path.parent, path.suffix)):
        stems = [path.stem for path in neighbours]
        if len(stems) > 1 and not set("{,}") & set("".join(stems)):
            stems = ["{" + ",".join(stems) + "}"]
        patterns += [(folder / f"{stem}{suffix}").as_posix() for stem in stems]
    return patterns


def block_checksums(labels: Array, values: Array) -> list[str]:
    """Give the CRC-32 of each `BLOCK_RECORDS` records: a byte of `labels`, a row of `values`."""
    blocks = (slice(at, at + BLOCK_RECORDS) for at in range(0, len(labels), BLOCK_RECORDS))
    records = (np.column_stack([labels[block], values[block]]) for block in blocks)
    return [f"{zlib.crc32(each.data):08x}" for each in records]
