"""The published data sets, as `data/catalogue.yaml` lists them."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from r2mkl.core.folders import data_folder, shipped


@dataclass(frozen=True)
class Entry:
    """`url` is empty if there is no direct download; `checksum` is None if the reader checks."""

    name: str
    title: str
    credit: str
    homepage: str
    url: str = ""
    checksum: str | None = None
    collection: str | None = None

    @property
    def folder(self) -> Path:
        return data_folder() / (self.collection or self.name)

    @property
    def is_present(self) -> bool:
        """Whether anything of it is on disk. In a collection's folder, that means its own file."""
        pattern = f"{self.file_name.removesuffix('.Z')}*" if self.collection else "*"
        return any(self.folder.glob(pattern))

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


def catalogue() -> dict[str, Entry]:
    listing = yaml.safe_load((shipped("data") / "catalogue.yaml").read_bytes())
    return {name: Entry(name, **fields) for name, fields in listing["datasets"].items()}
