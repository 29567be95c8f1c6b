"""TIMIT (Garofolo et al. 1993), which is licensed and so is never downloaded."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from r2mkl.core.errors import InputError
from r2mkl.core.folders import data_folder
from r2mkl.core.parameters import Positive
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.parts import Part
from r2mkl.datasets.published.timit_lists import (
    CORE_TEST_SPEAKERS,
    DEVELOPMENT_SPEAKERS,
    N_TRAINING_SPEAKERS,
    PHONE39,
)
from r2mkl.datasets.speech.corpus import Groups, Options, States, labelled_frames
from r2mkl.datasets.speech.utterances import (
    Utterance,
    files_by_part,
    find_utterances,
    split_by_folder_or_speaker,
)

GENERATED_MARKER = "GENERATED_NOT_TIMIT.txt"
_SENTENCES_PER_SPEAKER = 8  # without the two SA sentences, which every speaker reads
_HELD_OUT: dict[str, Part] = {
    **dict.fromkeys(DEVELOPMENT_SPEAKERS, "val"),
    **dict.fromkeys(CORE_TEST_SPEAKERS, "test"),
}


def timit(
    path: str | None = None,
    states: States = "thirds",
    window_ms: Positive = 25,
    step_ms: Positive = 10,
    groups: Groups = None,
) -> Dataset:
    """The frames of TIMIT's SI and SX sentences, with its standard split.

    462 speakers train, the 50 development speakers tune, and the 24 core-test speakers test. TIMIT
    is licensed (https://catalog.ldc.upenn.edu/LDC93S1), and is never downloaded.

    Parameters
    ----------
    path : str or None
        The folder under which TRAIN and TEST lie, at any depth and in either letter case. By
        default it is $R2MKL_DATA/timit.
    states : {"thirds", "viterbi", "given"}
        How frames are labelled; see the source `audio`.
    window_ms : float
        The length of a frame, in milliseconds.
    step_ms : float
        The time from one frame to the next, in milliseconds.
    groups : {"speaker", "utterance"} or None
        What every split keeps whole. By default that is speakers if at least five of them train,
        and otherwise utterances.

    Notes
    -----
    A converted SX1.WAV.wav is read in place of its SX1.WAV. A partial copy, such as the LDC's free
    sample, is labelled as partial, and tests on its whole TEST folder, or on a fifth of its
    speakers if it has only one of the two folders. For scoring, states also fold to `phone61` and
    to `phone39` (Lee and Hon 1989), which leaves out q.
    """
    options = Options(states, window_ms, step_ms, groups)
    root = Path(path) if path else data_folder() / "timit"
    utterances, notes = _split(_find(root))
    subset = files_by_part(utterances, root.resolve()) if notes else None
    data = labelled_frames(utterances, options, notes, PHONE39)
    phone61 = data.foldings["phone"]
    phone39 = {state: PHONE39[str(phone)] for state, phone in phone61.items()}
    return replace(data, foldings={"phone61": phone61, "phone39": phone39}, subset=subset)


def _find(root: Path) -> list[Utterance]:
    """List each utterance once, though a copy may hold the whole tree twice."""
    found: dict[str, Utterance] = {}
    for utterance in find_utterances(root.resolve(), [".phn"])[0]:
        speaker = utterance.alignment.parent.name.lower()
        sentence = utterance.alignment.stem.lower()
        if not sentence.startswith("sa"):
            name = f"{speaker}/{sentence}"
            found.setdefault(name, replace(utterance, name=name, speaker=speaker))
    if not found:
        raise InputError(
            f"there are no TIMIT sentences (SI or SX .PHN files) under {root}. TIMIT is licensed "
            "(https://catalog.ldc.upenn.edu/LDC93S1), so it is never downloaded. Put your copy "
            "there, or set dataset.path to the folder that holds TRAIN and TEST."
        )
    return list(found.values())


def _split(utterances: list[Utterance]) -> tuple[list[Utterance], list[str]]:
    folders = {utterance.alignment.parent for utterance in utterances}
    above = {parent for folder in folders for parent in folder.parents}
    is_generated = any((folder / GENERATED_MARKER).exists() for folder in above)
    notes = ["generated audio, not TIMIT"] if is_generated else []
    training = [u for u in utterances if u.part == "train" and u.speaker not in _HELD_OUT]
    held_out = [replace(u, part=_HELD_OUT[u.speaker]) for u in utterances if u.speaker in _HELD_OUT]
    # Generated corpora of every size are split alike, so that their timings compare.
    has_training = training if is_generated else _is_whole(training, N_TRAINING_SPEAKERS)
    if has_training and _is_whole(held_out, len(_HELD_OUT)):
        return training + held_out, notes
    dealt, how = split_by_folder_or_speaker(utterances)
    partial = (
        f"a partial copy ({len(utterances):,} utterances), not TIMIT's standard split: "
        f"{how or 'the speakers of its TEST folder held out'}"
    )
    return dealt, [*notes, partial]


def _is_whole(utterances: list[Utterance], n_speakers: int) -> bool:
    counts = Counter(utterance.speaker for utterance in utterances)
    return list(counts.values()) == [_SENTENCES_PER_SPEAKER] * n_speakers
