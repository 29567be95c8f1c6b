"""Write a run and its report to a folder, and lose nothing that is there.

A file is replaced or removed only if the folder's manifest shows it to be as r2mkl wrote it. An
earlier run moves to a subfolder of its own, which is never written to again. Version 0.1.0 wrote
no manifest, so a file that seems to be from that version is copied before it is replaced.
"""

import hashlib
import json
import logging
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from r2mkl.core.errors import InputError
from r2mkl.core.files.atomic import probe_folder
from r2mkl.core.files.file_set import locked, locked_for_writing, replace_files
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.paths import CONFIG, anchored, portable
from r2mkl.experiment.results.folder import (
    INDEX,
    RECORD,
    TABLE,
    report_files,
    result_files,
    stored_config,
)
from r2mkl.experiment.results.manifest import MANIFEST, Manifest, digests, is_plain_file

_log = logging.getLogger(__name__)
_CONFIG_HEADER = "# Written by r2mkl, beside the results of this config.\n"
_TABLE_HEADER = b"experiment,dataset,"


def require_usable(folder: Path, config: Mapping[str, Any]) -> None:
    """Refuse, before the work, a folder to which a run of `config` could not be saved."""
    with locked(folder):
        own, names = _own_files(folder), result_files(config)
        if not own and not _has_stored_config(folder):  # a user's folder, which should stay theirs
            names |= {CONFIG, *report_files(config)}
        _require_free(folder, names - own)
    try:
        probe_folder(folder)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}; choose another --out"
        ) from error


def write_results(
    folder: Path, config: dict[str, Any], contents: Mapping[str, bytes], *, is_repeat: bool
) -> None:
    """Replace the run in `folder`, all at once, by `config` and the files `contents`.

    The earlier run is set aside, unless the new one `is_repeat` and so has all of its results.
    """
    with locked_for_writing(folder):
        earlier, own = Manifest.read(folder), _own_files(folder)
        _require_free(folder, {*contents, *([] if earlier else [MANIFEST])} - own)
        if own and not (earlier and is_repeat):
            _set_run_aside(folder, earlier, own)
        text = _config_text(config, folder)
        config_file = _free_name(folder, CONFIG, text.encode(), own)
        if config_file in own or not (folder / config_file).exists():  # or a user's says the same
            contents = {**contents, config_file: text.encode()}
        manifest = Manifest(results=digests(contents), config_file=config_file, config=text)
        replace_files(folder, {**contents, MANIFEST: manifest.encoded()}, obsolete=own)


def write_report_files(folder: Path, contents: Mapping[str, bytes]) -> dict[str, Path]:
    """Replace the report in `folder` all at once, and return where each of `contents` is."""
    with locked(folder):
        manifest, own = Manifest.read(folder), _own_files(folder)
        names = {name: _free_name(folder, name, each, own) for name, each in contents.items()}
        contents = {names[name]: content for name, content in contents.items()}
        if manifest:
            updated = manifest.model_copy(update={"report": digests(contents)})
            obsolete = own & manifest.report.keys()
            replace_files(folder, contents | {MANIFEST: updated.encoded()}, obsolete)
        else:
            _set_report_aside(folder, contents)
            replace_files(folder, contents, obsolete=())
    return {name: folder / actual for name, actual in names.items()}


def folder_digest(folder: Path) -> str:
    """Hash the listing of `folder`, and the contents of r2mkl's files but the run record."""
    manifest, own = Manifest.read(folder), _own_files(folder)
    listed = manifest.results | manifest.report | {RECORD: ""} if manifest else {}
    names = [path.name for path in folder.iterdir()]
    return digest({name: listed.get(name) if name in own else None for name in names})


def record_text(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2) + "\n"


def update_record(folder: Path, **changes: Any) -> None:
    """Change some values of the run record in a folder that has a manifest."""
    with locked(folder):
        manifest, record = Manifest.read(folder), json.loads((folder / RECORD).read_bytes())
        assert manifest
        contents = {RECORD: record_text(record | changes).encode()}
        updated = manifest.model_copy(update={"results": manifest.results | digests(contents)})
        replace_files(folder, contents | {MANIFEST: updated.encoded()}, obsolete=())


def write_index_file(folder: Path, page: str) -> Path:
    """Write the index of the results below `folder`, and return its path.

    No manifest lists it, so its last line is the digest of the rest, by which it is known again.
    """
    content = _sealed(page.encode())
    with locked(folder):
        earlier = folder.glob(INDEX.replace(".", "*."))
        own = {path.name for path in earlier if is_plain_file(path) and _is_sealed(path)}
        name = _free_name(folder, INDEX, content, own)
        replace_files(folder, {name: content}, obsolete=own)
    return folder / name


def _sealed(page: bytes) -> bytes:
    return page + f"<!-- r2mkl {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_sealed(path: Path) -> bool:
    content = path.read_bytes()
    return content == _sealed(content.rpartition(b"<!--")[0])


def _own_files(folder: Path) -> set[str]:
    """Name the files that a later run or report may replace."""
    if manifest := Manifest.read(folder):
        return manifest.unchanged(folder)
    with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):  # no run is there
        return _unlisted_run(folder)
    return set()


def _unlisted_run(folder: Path) -> set[str]:
    """Name the files that seem to be those of a run without a manifest."""
    is_record = "axes" in json.loads((folder / RECORD).read_bytes())
    is_table = (folder / TABLE).read_bytes().startswith(_TABLE_HEADER)
    if not (is_record and is_table and _has_stored_config(folder)):
        return set()
    config = stored_config(folder)
    names = result_files(config) | report_files(config)
    if _holds(folder / CONFIG, (_CONFIG_HEADER + yaml_text.dump(config)).encode()):
        names.add(CONFIG)  # it has no comment or layout of a user's, which a copy would lose
    return {name for name in names if is_plain_file(folder / name)}


def _has_stored_config(folder: Path) -> bool:
    path = folder / CONFIG
    return path.is_file() and path.read_bytes().startswith(_CONFIG_HEADER.encode())


def _config_text(config: dict[str, Any], folder: Path) -> str:
    return _CONFIG_HEADER + yaml_text.dump(portable(config, folder))


def _holds(path: Path, content: bytes) -> bool:
    return is_plain_file(path) and path.read_bytes() == content


def _require_free(folder: Path, names: Collection[str]) -> None:
    if taken := [folder / name for name in sorted(names) if os.path.lexists(folder / name)]:
        raise InputError(
            f"the results would overwrite {taken[0]}, which is not as r2mkl wrote it; move that "
            "file, or choose another --out"
        )


def _free_name(folder: Path, name: str, content: bytes, own: Collection[str]) -> str:
    """Return `name`, or if a user's file has it, one such as `summary.r2mkl.md`."""
    stem, suffix = Path(name).stem, Path(name).suffix
    free, numbers = name, count(1)
    while free not in own and os.path.lexists(folder / free):
        if _holds(folder / free, content):
            break
        free = f"{stem}.{_numbered('r2mkl', next(numbers))}{suffix}"
    if free != name:
        _log.warning(
            "%s is not as r2mkl wrote it, and stays; the new one is %s", folder / name, free
        )
    return free


def _set_run_aside(folder: Path, manifest: Manifest | None, names: Collection[str]) -> None:
    config_file = manifest.config_file if manifest else CONFIG
    config = yaml_text.parse(manifest.config, MANIFEST)[0] if manifest else stored_config(folder)
    text = _config_text(anchored(config, folder), folder / "previous")
    contents = {name: (folder / name).read_bytes() for name in names if name != config_file}
    contents[CONFIG] = text.encode()
    if manifest:
        results = {name: each for name, each in manifest.results.items() if name != config_file}
        results |= digests({CONFIG: contents[CONFIG]})
        moved = Manifest(results=results, report=manifest.report, config_file=CONFIG, config=text)
        contents[MANIFEST] = moved.encoded()
    place = _keep(folder, "previous", contents)
    _log.info("the earlier results, of %r, are kept in %s", config.get("name"), place)


def _set_report_aside(folder: Path, contents: Mapping[str, bytes]) -> None:
    earlier = {name: (folder / name).read_bytes() for name in contents if (folder / name).exists()}
    if changed := {name: each for name, each in earlier.items() if each != contents[name]}:
        place = _keep(folder, "previous-report", changed)
        _log.info("the files of the earlier report that change are kept in %s", place)


def _keep(folder: Path, name: str, contents: Mapping[str, bytes]) -> Path:
    """Write `contents` to the first vacant one of the subfolders `name`, `name-2`, and so on."""
    places = (folder / _numbered(name, number) for number in count(1))
    place = next(place for place in places if _is_vacant(place, contents))
    replace_files(place, contents, obsolete=())
    return place


def _is_vacant(place: Path, contents: Mapping[str, bytes]) -> bool:
    """Whether `place` is absent, or has only what an interrupted `_keep` of `contents` left."""
    if place.is_symlink() or not place.is_dir():
        return not os.path.lexists(place)
    with locked(place):
        return all(
            path.name in contents and _holds(path, contents[path.name])
            for path in place.glob("[!.]*")
        )


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
