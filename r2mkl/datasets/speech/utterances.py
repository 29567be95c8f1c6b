"""Pair audio files with their alignments, and deal the pairs into training and test parts."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from r2mkl.core.errors import InputError
from r2mkl.datasets.parts import PART_NAMES, Part
from r2mkl.datasets.subsets import file_patterns

_Key: TypeAlias = tuple[str, ...]

_AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".nist", ".aiff", ".aif", ".ogg", ".mp3")
# Folders that sort files by kind, and say nothing about who speaks.
_KIND_FOLDERS = frozenset(
    kind + plural
    for kind in ("alignment", "audio", "flac", "lab", "label", "phn", "sph", "textgrid", "wav")
    for plural in ("", "s")
)
_HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Utterance:
    """A recording and its alignment.

    `name` and `speaker` are in lower case, and do not depend on where the corpus lies.
    """

    name: str
    speaker: str
    part: Part | None
    audio: Path
    alignment: Path


def find_utterances(root: Path, suffixes: Sequence[str]) -> tuple[list[Utterance], int]:
    """Return an utterance for each alignment under `root`, and how many recordings have none.

    Where an utterance has several alignments, the earliest of `suffixes` wins.
    """
    files = list(_files(root))
    recordings, alignments = _by_key(files, _AUDIO_SUFFIXES), _by_key(files, suffixes)
    utterances = []
    for key, alignment in sorted(alignments.items()):
        if key not in recordings:
            raise InputError(f"{alignment} has no audio file of the same name")
        folders = key[:-1]
        part = next((PART_NAMES[folder] for folder in folders if folder in PART_NAMES), None)
        speaker = "/".join(folder for folder in folders if folder not in PART_NAMES)
        utterances.append(Utterance("/".join(key), speaker, part, recordings[key], alignment))
    return utterances, len(recordings) - len(utterances)


def _files(root: Path) -> Iterator[tuple[Path, _Key, str]]:
    """Give each visible file's folder, the names on the way there that matter, and its name."""
    for top, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        folder = Path(top)
        way = map(str.lower, folder.relative_to(root).parts)
        owners = tuple(name for name in way if name not in _KIND_FOLDERS)
        yield from ((folder, owners, name) for name in sorted(names) if not name.startswith("."))


def _by_key(files: list[tuple[Path, _Key, str]], suffixes: Sequence[str]) -> dict[_Key, Path]:
    """Map utterances to their files. A converted SA1.WAV.wav wins over its SA1.WAV."""
    found: dict[_Key, Path] = {}
    for suffix in suffixes:
        matching = [file for file in files if file[2].lower().endswith(suffix)]
        for folder, owners, name in sorted(matching, key=lambda file: -len(file[2])):
            stem = name.lower().removesuffix(suffix).removesuffix(".wav")
            found.setdefault((*owners, stem), folder / name)
    return found


def files_by_part(utterances: Sequence[Utterance], root: Path) -> dict[str, list[str]]:
    """Return a `Dataset.subset`."""
    return {
        f"{part}_files": file_patterns((u.audio for u in utterances if u.part == part), root)
        for part in dict.fromkeys(utterance.part for utterance in utterances)
    }


def split_by_folder_or_speaker(utterances: list[Utterance]) -> tuple[list[Utterance], str]:
    """Give every utterance a part, and say how unless train and test folders decided it."""
    if {"train", "test"} <= {utterance.part for utterance in utterances}:
        if stray := next((utterance for utterance in utterances if not utterance.part), None):
            raise InputError(f"{stray.alignment} is in none of the folders train, val and test")
        return utterances, ""
    unit, owners = "speakers", [utterance.speaker for utterance in utterances]
    if len(set(owners)) < 2:
        unit, owners = "utterances", [utterance.name for utterance in utterances]
    if len(owners) < 2:
        raise InputError(f"{utterances[0].audio} is the only utterance; a split needs two")
    shuffled = sorted(set(owners), key=lambda owner: hashlib.sha256(os.fsencode(owner)).digest())
    held = set(shuffled[: max(1, round(_HELD_OUT_SHARE * len(shuffled)))])
    dealt = [
        replace(utterance, part="test" if owner in held else "train")
        for utterance, owner in zip(utterances, owners, strict=True)
    ]
    return dealt, f"{len(held):,} of {len(shuffled):,} {unit} held out"
