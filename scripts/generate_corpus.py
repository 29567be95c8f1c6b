"""Write a corpus of TIMIT's size and layout, for measuring time and memory without TIMIT.

The sound is coloured noise, not speech: no accuracy measured on it means anything. Its spectrum
depends on the phone, the position in it, the speaker and chance. The whole corpus takes 0.6 GB.
"""

import argparse
import itertools
import string
from pathlib import Path

import numpy as np
import scipy.fft
import soundfile

from r2mkl.datasets.published.timit import GENERATED_MARKER
from r2mkl.datasets.published.timit_lists import (
    CORE_TEST_SPEAKERS,
    DEVELOPMENT_SPEAKERS,
    N_TRAINING_SPEAKERS,
)

RATE, BLOCK, N_SHAPES = 16_000, 128, 14
N_OTHER_TEST_SPEAKERS = 94
SENTENCES = ("SA1", "SA2", "SI1", "SI2", "SI3", "SX1", "SX2", "SX3", "SX4", "SX5")
# Spreads of the log spectrum: between phones, positions, speakers and single occurrences.
PHONE_SPREAD, POSITION_SPREAD, SPEAKER_SPREAD, OCCURRENCE_SPREAD = 0.2, 0.1, 0.1, 0.15

# A phone, roughly how many of 1,000 it makes, and its mean length in ms. h# is at both ends.
INVENTORY = """
    aa 17 115   ae 20 135   ah 18 85    ao 18 120   aw 5 155    ax 22 50    ax-h 4 35   axr 13 75
    ay 16 155   b 16 15     bcl 14 65   ch 5 80     d 16 25     dcl 31 50   dh 17 35    dx 11 30
    eh 18 85    el 7 85     em 1 85     en 4 75     eng 0.2 60  epi 7 45    er 14 120   ey 18 125
    f 18 100    g 7 30      gcl 8 55    h# 0 185    hh 7 70     hv 7 75     ih 33 75    ix 56 50
    iy 38 90    jh 9 60     k 28 55     kcl 30 55   l 36 60     m 27 65     n 51 55     ng 9 60
    nx 6 30     ow 15 120   oy 3 155    p 16 45     pau 7 170   pcl 16 65   q 21 65     r 38 55
    s 46 115    sh 10 115   t 31 50     tcl 45 50   th 4 95     uh 3 75     uw 3 95     ux 14 100
    v 16 60     w 21 60     y 10 50     z 28 80     zh 1 85
"""
PHONES = INVENTORY.split()[::3]
SHARES, MILLISECONDS = (np.array(INVENTORY.split()[k::3], float) for k in (1, 2))
SILENCE = PHONES.index("h#")
# A log spectrum is a mix of these cosines over frequency.
SHAPES = np.cos(np.outer(np.arange(N_SHAPES), np.pi * np.linspace(0, 1, BLOCK // 2 + 1) ** 0.6))


def generate_corpus(folder: Path, share: float = 1.0, n_phones: int = 36, seed: int = 0) -> None:
    """Fill the new or empty `folder`. A sentence has about `n_phones` between its silences.

    `share` scales the training speakers, and the test speakers that the standard split leaves out.
    """
    if not 0 < share <= 1:
        raise ValueError(f"the share must be above 0 and at most 1; got {share}")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GENERATED_MARKER).write_text("Generated noise in TIMIT's layout. It is not TIMIT.\n")
    rng = np.random.default_rng(seed)
    targets = rng.normal(0, PHONE_SPREAD, (len(PHONES), 1, N_SHAPES))
    targets = targets + rng.normal(0, POSITION_SPREAD, (len(PHONES), 3, N_SHAPES))
    # Each sentence holds one phone in turn, so that even a small corpus has them all.
    in_turn = itertools.cycle(range(len(PHONES)))
    for index, (part, speaker) in enumerate(speakers(share)):
        home = folder / part / f"DR{index % 8 + 1}" / speaker.upper()
        home.mkdir(parents=True)
        voice = targets + rng.normal(0, SPEAKER_SPREAD, N_SHAPES)
        for sentence in SENTENCES:
            certain = SILENCE if sentence.startswith("SA") else next(in_turn)
            write_sentence(home / sentence, draw_phones(n_phones, certain, rng), voice, rng)


def speakers(share):
    # No real speaker's name ends in 9.
    initials = itertools.product(string.ascii_lowercase, repeat=3)
    invented = (f"{sex}{''.join(name)}9" for sex, name in zip(itertools.cycle("mmf"), initials))
    training = list(itertools.islice(invented, max(1, round(share * N_TRAINING_SPEAKERS))))
    others = itertools.islice(invented, round(share * N_OTHER_TEST_SPEAKERS))
    test = [*others, *DEVELOPMENT_SPEAKERS, *CORE_TEST_SPEAKERS]
    return [("TRAIN", name) for name in training] + [("TEST", name) for name in test]


def draw_phones(n_phones, certain, rng):
    phones = rng.choice(len(PHONES), 1 + rng.poisson(n_phones - 1), p=SHARES / SHARES.sum())
    phones[rng.integers(len(phones))] = certain
    return np.r_[SILENCE, phones, SILENCE]


def write_sentence(stem, phones, voice, rng):
    """`voice` holds the mix of shapes for each third of each phone, shape (61, 3, N_SHAPES)."""
    lengths = rng.gamma(6, MILLISECONDS[phones] / 6) * RATE / 1000
    edges = np.r_[0, np.ceil(lengths).cumsum()].astype(int)
    mixes = voice[phones] + rng.normal(0, OCCURRENCE_SPREAD, (len(phones), 1, N_SHAPES))
    middles = edges[:-1, None] + np.outer(np.diff(edges), [1 / 6, 3 / 6, 5 / 6])
    sound = coloured_noise(middles.ravel(), mixes.reshape(-1, N_SHAPES), edges[-1], rng)
    soundfile.write(stem.with_suffix(".WAV"), sound, RATE, "PCM_16", format="NIST")
    rows = zip(edges[:-1], edges[1:], phones, strict=True)
    stem.with_suffix(".PHN").write_text("".join(f"{a} {b} {PHONES[p]}\n" for a, b, p in rows))


def coloured_noise(times, mixes, n_samples, rng):
    """Return int16 noise whose log spectrum glides through `mixes`, reached at `times`."""
    centres = np.arange(0, n_samples, BLOCK) + BLOCK / 2
    glide = np.column_stack([np.interp(centres, times, column) for column in mixes.T])
    gains = 500 * np.exp((glide @ SHAPES).astype(np.float32))
    noise = rng.standard_normal((len(gains), BLOCK + 2), np.float32).view(np.complex64)
    sound = scipy.fft.irfft(noise * gains, norm="ortho").ravel()[:n_samples]
    return sound.clip(-32767, 32767).astype(np.int16)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the 462 training speakers")
    arguments = parser.parse_args()
    try:
        generate_corpus(arguments.folder, arguments.share)
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
