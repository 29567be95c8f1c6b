"""A user's own folder of recordings and alignments."""

from dataclasses import replace
from pathlib import Path

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Positive
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.speech.corpus import Groups, Options, States, labelled_frames
from r2mkl.datasets.speech.utterances import find_utterances, split_by_folder_or_speaker

# A .lab beside a TextGrid is often the transcript that a forced aligner was given.
ALIGNMENT_SUFFIXES = (".textgrid", ".phn", ".lab")


def audio(
    path: str,
    states: States = "thirds",
    window_ms: Positive = 25,
    step_ms: Positive = 10,
    tier: str | None = None,
    groups: Groups = None,
) -> Dataset:
    """Load the frames of every aligned recording under `path`. Sub-folders are speakers."""
    options = Options(states, window_ms, step_ms, groups, tier)
    if not Path(path).is_dir():
        raise InputError(f"there is no folder {path}")
    found, n_unaligned = find_utterances(Path(path), ALIGNMENT_SUFFIXES)
    if not found:
        raise InputError(f"there are no .TextGrid, .phn or .lab files under {path}")
    utterances, how = split_by_folder_or_speaker(found)
    unaligned = f"recordings without an alignment left out: {n_unaligned:,}" if n_unaligned else ""
    data = labelled_frames(utterances, options, [how, unaligned])
    return replace(data, name=Path(path).absolute().name)
