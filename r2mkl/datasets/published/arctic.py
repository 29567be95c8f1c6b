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
    """Load frames from under `path`, by default the data folder. The last 50 utterances test."""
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
