"""The list of the files that r2mkl wrote to a results folder, by which it knows them again."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

MANIFEST = "r2mkl-files.json"


class Manifest(BaseModel, frozen=True):
    """The SHA-256 digest of each file of a run and of its report, by name.

    `config` is the text that was written to `config_file`, which users are invited to edit.
    """

    format_version: Literal[1] = 1
    results: dict[str, str]
    report: dict[str, str] = {}
    config_file: str
    config: str

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """Return the manifest of `folder`, or None if it has none that can be read."""
        try:
            return cls.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            return None

    def encoded(self) -> bytes:
        return (json.dumps(self.model_dump(), indent=2) + "\n").encode()

    def unchanged(self, folder: Path) -> set[str]:
        """Name the listed files that are in `folder`, exactly as they were written."""
        listed = self.results | self.report
        return {
            path.name
            for path in folder.iterdir()
            if path.name in listed
            and is_plain_file(path)
            and _digest(path.read_bytes()) == listed[path.name]
        }


def digests(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {name: _digest(content) for name, content in contents.items()}


def is_plain_file(path: Path) -> bool:
    """Whether `path` is a file and no link. r2mkl writes no links."""
    return path.is_file() and not path.is_symlink()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
