"""From utterances to labelled frames: what the speech sources share."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import Positive, check_params
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.speech.alignments import Segment, read_alignment
from r2mkl.datasets.speech.recordings import read_recordings
from r2mkl.datasets.speech.utterances import Utterance
from r2mkl.features.speech.cepstra import cepstra
from r2mkl.features.speech.frames import Frames
from r2mkl.solvers.viterbi import N_STATES, thirds, viterbi_states

States: TypeAlias = Literal["thirds", "viterbi", "given"]
Groups: TypeAlias = Literal["speaker", "utterance"] | None

_log = logging.getLogger(__name__)
_UNITS = "Whole-number times are read as samples in .phn files, and as 100 ns in .lab files."
_MIN_SPEAKERS_TO_GROUP = 5
_STATE_SUFFIX = re.compile(r"(?<=.)(_s?\d+|\[\d+\])$")
_HOW_LABELLED = {
    "thirds": "states are thirds of each phone",
    "viterbi": "states are Viterbi-aligned inside each phone",
    "given": "states are the alignment files' labels",
}


@dataclass(frozen=True)
class Options:
    """The keys of a speech source."""

    states: States
    window_ms: Positive
    step_ms: Positive
    groups: Groups
    tier: str | None = None

    def __post_init__(self) -> None:
        check_params(self)

    def phone_of(self, label: str) -> str:
        """Return a label's phone. A given label may be a state, such as aa_1, aa_s2 or aa[2]."""
        return _STATE_SUFFIX.sub("", label) if self.states == "given" else label


@dataclass(frozen=True)
class _Runs:
    """The segments that hold a frame: each one's label, utterance and number of frames."""

    labels: Array
    utterances: Ints
    lengths: Ints


def labelled_frames(
    utterances: Sequence[Utterance],
    options: Options,
    notes: Sequence[str],
    phones: Collection[str] | None = None,
) -> Dataset:
    """Read utterances whose parts are set. `notes` start the caveat; `phones` are all allowed."""
    audio = read_recordings([utterance.audio for utterance in utterances])
    every_frame = Frames.from_samples(*audio, options.window_ms, options.step_ms)
    alignments = _read_alignments(utterances, every_frame, options, phones)
    frames, runs = _inside_segments(every_frame, alignments)
    parts = np.array([utterance.part for utterance in utterances])
    for part in ("train", "test"):
        if part not in parts[runs.utterances]:
            raise InputError(
                f"the {part} utterances, such as {utterances[(parts == part).argmax()].audio}, "
                f"have no frame inside a labelled segment. {_UNITS}"
            )
    if len(frames) < len(every_frame) / 2:
        _log.warning(f"only {len(frames):,} of {len(every_frame):,} frames have a label. {_UNITS}")
    y, phone_of_state = _states(frames, runs, parts[runs.utterances] == "train", options)
    owners = frames.utterances
    is_development = (parts == "val")[owners]
    remarks = [*notes, _HOW_LABELLED[options.states], *_left_out(every_frame, len(frames))]
    return Dataset(
        X=frames,
        y=y,
        is_test=(parts == "test")[owners],
        is_development=is_development if is_development.any() else None,
        groups=_groups(utterances, options.groups)[owners],
        stratified=False,
        foldings={"phone": phone_of_state},
        caveat="; ".join(filter(None, remarks)),
    )


def _read_alignments(
    utterances: Sequence[Utterance],
    frames: Frames,
    options: Options,
    phones: Collection[str] | None,
) -> list[list[Segment]]:
    alignments, durations = [], (np.diff(frames.sample_bounds) / frames.rate).tolist()
    for utterance, duration in zip(utterances, durations, strict=True):
        segments = read_alignment(utterance.alignment, frames.rate, duration, options.tier)
        for _, _, label, place in segments:
            if phones is not None and options.phone_of(label) not in phones:
                problem = unknown("phone", label, phones)
                raise InputError(f"{utterance.alignment}: {place}: {problem}")
        alignments.append(segments)
    return alignments


def _inside_segments(frames: Frames, alignments: list[list[Segment]]) -> tuple[Frames, _Runs]:
    """Keep the frames whose centre sample, step * t + window // 2, lies in a segment."""
    segments = [segment for alignment in alignments for segment in alignment]
    owners = np.repeat(np.arange(len(alignments)), list(map(len, alignments)))
    seconds = np.array([segment[:2] for segment in segments]).reshape(-1, 2)
    edges = np.ceil((np.rint(seconds * frames.rate) - frames.window // 2) / frames.step).astype(int)
    bounds = frames.frame_bounds
    edges = bounds[owners, None] + edges.clip(0, np.diff(bounds)[owners, None])
    # Ends that rounding put a sample past the next start must not give a frame to both.
    first, stop = np.maximum.accumulate(edges.ravel()).reshape(-1, 2).T
    lengths = stop - first
    numbers = np.arange(lengths.sum()) + np.repeat(stop - lengths.cumsum(), lengths)
    labels, kept = np.array([segment.label for segment in segments]), lengths > 0
    return frames[numbers], _Runs(labels[kept], owners[kept], lengths[kept])


def _states(
    frames: Frames, runs: _Runs, is_training: Array, options: Options
) -> tuple[Array, dict[str, str]]:
    """Return each frame's state, and the phone of every state."""
    names, indices = np.unique(runs.labels, return_inverse=True)
    codes = np.repeat(indices, runs.lengths)
    if options.states == "given":
        return names[codes], {name: options.phone_of(name) for name in names.tolist()}
    if options.states == "viterbi":
        analysed = cepstra(frames)
        states = viterbi_states(analysed.table[analysed.rows], runs.lengths, indices, is_training)
    else:
        states = thirds(runs.lengths)
    phone_of = {f"{name}_{k + 1}": name for name in names.tolist() for k in range(N_STATES)}
    return np.array(list(phone_of))[N_STATES * codes + states], phone_of


def _groups(utterances: Sequence[Utterance], groups: Groups) -> Ints:
    """Number the group of each utterance."""
    n_speakers = len({utterance.speaker for utterance in utterances if utterance.part == "train"})
    if groups == "speaker" or (groups is None and n_speakers >= _MIN_SPEAKERS_TO_GROUP):
        return np.unique([utterance.speaker for utterance in utterances], return_inverse=True)[1]
    return np.arange(len(utterances))


def _left_out(every_frame: Frames, n_kept: int) -> list[str]:
    counts = {
        "frames outside any segment": len(every_frame) - n_kept,
        "recordings shorter than a frame": np.count_nonzero(np.diff(every_frame.frame_bounds) == 0),
    }
    return [f"{what} left out: {count:,}" for what, count in counts.items() if count]
