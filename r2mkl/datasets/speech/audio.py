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
    """Your own recordings, as frames that are labelled by their alignments.

    Each recording needs an alignment of the same name, beside it or in a parallel folder (wav, flac
    or audio with lab, phn, textgrid or alignments). The folders train, test and an optional val or
    dev make the split. Other sub-folders are speakers, and without a test folder a fixed fifth of
    them is held out, or a fifth of the utterances if there is one speaker.

    Parameters
    ----------
    path : str
        The folder that holds the recordings, at any depth.
    states : {"thirds", "viterbi", "given"}
        How frames are labelled. With "thirds", frame j of a phone of L frames has the state 1 +
        floor(3 (j + 1/2) / L). With "viterbi", five rounds fit a diagonal Gaussian to each state on
        the training rows, and move the two boundaries inside each phone to their most likely
        places; phones under three frames long, and those that training lacks, keep their thirds.
        With "given", the labels are the alignment's own: whole phones, or states written as aa_1,
        aa_s2 or aa[2].
    window_ms : float
        The length of a frame, in milliseconds.
    step_ms : float
        The time from one frame to the next, in milliseconds.
    tier : str or None
        The TextGrid tier to read. By default it is the only interval tier, or the one for phones.
    groups : {"speaker", "utterance"} or None
        What every split keeps whole. By default that is speakers if at least five of them train,
        and otherwise utterances.

    Notes
    -----
    Audio is WAV, NIST SPHERE, FLAC, AIFF, Ogg or MP3, of any bit depth. Channels are averaged.
    Nothing is resampled, so files with different rates are refused. SPHERE that is compressed with
    shorten has to be converted with `sph2pipe -f wav`.

    Alignments are UTF-8 or UTF-16, and are preferred in this order. A .TextGrid is in Praat's long
    or short text form. A .phn file has lines of `start end label`, in samples. HTK's .lab has the
    same in units of 100 ns, or in seconds if there are decimal points; its state s2 of the model ay
    becomes ay_s2, and a label may hold spaces. Festival's .lab has a header that ends with #, and
    then lines of `end colour label`, in seconds.

    A segment that is malformed, out of order, overlaps another or ends over 0.25 s after its audio
    is an error. Frames outside every labelled segment, recordings shorter than a frame and
    recordings without an alignment are left out, and counted in the results' caveat. For scoring,
    states also fold to `phone`.
    """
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
