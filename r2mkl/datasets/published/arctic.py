"""The speaker slt of CMU ARCTIC (Kominek and Black 2003), with its automatic phone alignments."""

from dataclasses import replace
from pathlib import Path

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Positive
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.datasets.published.download import download, unpack
from r2mkl.datasets.speech.corpus import Groups, Options, States, labelled_frames
from r2mkl.datasets.speech.utterances import Utterance, files_by_part

_FOLDER = "cmu_us_slt_arctic"
_N_RELEASED = 1132
_N_TEST = 50


def arctic(
    path: str | None = None,
    states: States = "thirds",
    window_ms: Positive = 25,
    step_ms: Positive = 10,
    groups: Groups = None,
) -> Dataset:
    """The frames of the speaker slt of CMU ARCTIC, release 0.95.

    It has 1,132 utterances with automatic alignments, of which the last 50 test. It is downloaded
    (120 MB) when no copy is found.

    Parameters
    ----------
    path : str or None
        The folder cmu_us_slt_arctic, or the one that holds it. By default it is $R2MKL_DATA/arctic.
    states : {"thirds", "viterbi", "given"}
        How frames are labelled; see the source `audio`.
    window_ms : float
        The length of a frame, in milliseconds.
    step_ms : float
        The time from one frame to the next, in milliseconds.
    groups : {"speaker", "utterance"} or None
        What every split keeps whole. By default that is speakers if at least five of them train,
        and otherwise utterances.
    """
    options = Options(states, window_ms, step_ms, groups)
    folder = _locate(Path(path) if path else catalogue()["arctic"].folder)
    alignments = sorted(folder.glob("lab/arctic_*.lab"))
    if (count := len(alignments)) <= _N_TEST:
        raise InputError(
            f"{folder / 'lab'} holds {count} alignments, and the last {_N_TEST} are for testing. "
            f"The release with all of them is {catalogue()['arctic'].url}"
        )
    utterances = [
        Utterance(
            name=alignment.stem,
            speaker=folder.name,
            part="train" if index < count - _N_TEST else "test",
            audio=folder / "wav" / f"{alignment.stem}.wav",
            alignment=alignment,
        )
        for index, alignment in enumerate(alignments)
    ]
    if count >= _N_RELEASED:
        return labelled_frames(utterances, options, [])
    partial = f"a partial copy of ARCTIC ({count:,} of {_N_RELEASED:,} utterances)"
    data = labelled_frames(utterances, options, [partial])
    return replace(data, subset=files_by_part(utterances, folder))


def _locate(root: Path) -> Path:
    for folder in (root, root / _FOLDER):
        if (folder / "wav").is_dir():
            return folder
    return unpack(download(catalogue()["arctic"], root), _FOLDER)
