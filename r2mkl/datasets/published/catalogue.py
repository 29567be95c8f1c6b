"""The published data sets, as `data/catalogue.yaml` lists them."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from r2mkl.core.folders import data_folder, shipped


@dataclass(frozen=True)
class Entry:
    """A published data set: where it comes from, and what a whole copy of it looks like.

    `url` is empty if there is no direct download, and `checksum` is None if the reader checks.
    A whole copy has `n_files` files that match the pattern `files`, each of `least_bytes` or more.
    """

    name: str
    title: str
    credit: str
    homepage: str
    url: str = ""
    checksum: str | None = None
    collection: str | None = None
    files: str = "*"
    n_files: int = 1
    least_bytes: int = 1

    @property
    def folder(self) -> Path:
        return data_folder() / (self.collection or self.name)

    @property
    def state(self) -> str:
        """Say how much of it is on disk, without reading any of it."""
        sizes = [path.stat().st_size for path in self.folder.glob(self.files) if path.is_file()]
        if sizes:
            is_whole = sum(size >= self.least_bytes for size in sizes) >= self.n_files
            return "present" if is_whole else "partial"
        archives = (self.folder / self.file_name, *self.folder.glob("*.tar.gz"))
        return "packed" if any(map(Path.is_file, archives)) else "absent"

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


def catalogue() -> dict[str, Entry]:
    listing = yaml.safe_load((shipped("data") / "catalogue.yaml").read_bytes())
    return {name: Entry(name, **fields) for name, fields in listing["datasets"].items()}
