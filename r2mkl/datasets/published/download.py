"""Fetch and unpack a catalogue entry, so that only whole, verified files ever appear."""

import os
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from r2mkl.core import limits, progress
from r2mkl.core.errors import InputError
from r2mkl.datasets.published.catalogue import Entry

_TIMEOUT_SECONDS = 30
_RETRIES = 4  # pooch pauses 1 s before the first, 2 s before the second, and so on
_PASSING_FAULTS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def is_offline() -> bool:
    return os.environ.get("R2MKL_OFFLINE", "0") not in ("", "0")


def download(entry: Entry, folder: Path) -> Path:
    """Return the entry's file in `folder`, which is downloaded unless a sound copy is there."""
    path = folder / entry.file_name
    remedy = f"Download {entry.url} and save it as {path}."
    if path.exists():
        if entry.checksum and not _has_checksum(path, entry.checksum):
            raise InputError(f"{path} is damaged: its checksum is not {entry.checksum}. {remedy}")
        return path
    if is_offline():
        raise InputError(
            f"{entry.name} is not in {folder}, and R2MKL_OFFLINE forbids downloads. {remedy}"
        )
    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(
        folder,
        base_url="",
        registry={path.name: entry.checksum},
        urls={path.name: entry.url},
        retry_if_failed=_RETRIES,
    )
    try:
        store.fetch(path.name, downloader=_stream)
    except OSError as error:
        raise InputError(f"could not download {entry.name}: {error}. {remedy}") from error
    except ValueError as error:
        raise InputError(
            f"the download of {entry.name} does not have the checksum {entry.checksum}. {remedy}"
        ) from error
    return path


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, expected = checksum.split(":")
    return pooch.file_hash(path, algorithm) == expected


def _stream(url: str, output: str, _: object) -> None:
    """Download with a progress bar. pooch retries after any error of `requests`, and no other."""
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if 400 <= (status := response.status_code) < 500 and status not in _PASSING_FAULTS:
            raise OSError(f"the server answered {status} {response.reason}")
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        label = f"downloading {url.rsplit('/', 1)[1]}"
        with progress.bar(label, size) as advance, Path(output).open("wb") as file:
            for chunk in response.iter_content(1 << 16):
                advance(file.write(chunk))


def unpack(archive: Path, member: str) -> Path:
    """Extract the top-level folder `member` of a tar archive beside it, and return that folder."""
    target = archive.parent / member
    with FileLock(f"{archive}.lock"), tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        if target.exists():  # another process got here first
            return target
        try:
            with tarfile.open(archive) as tar:
                tar.extractall(scratch, _within_limit(tar, archive), filter="data")
            return (Path(scratch) / member).rename(target)
        except (tarfile.TarError, EOFError, zlib.error, FileNotFoundError) as error:
            raise InputError(
                f"{archive} is damaged or does not hold {member}/ ({error}). Delete it to have it "
                "downloaded again."
            ) from error


def _within_limit(tar: tarfile.TarFile, archive: Path) -> Iterator[tarfile.TarInfo]:
    n_bytes = 0
    for member in tar:
        n_bytes += member.size
        limits.require_size(n_bytes, limits.ARCHIVE_BYTES, f"{archive}, unpacked,", "delete it")
        yield member
