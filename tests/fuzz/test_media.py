import io
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from r2mkl.datasets.images.file import open_image
from r2mkl.datasets.images.stack import stack_images
from r2mkl.datasets.speech.audio import audio
from tests.datasets.speech.test_alignments import SHORT
from tests.fuzz.mutation import fuzz, mutated_bytes, mutated_file, mutated_text

ALIGNMENTS = {
    "timit.phn": "0 4000 a\n4000 8000 b\n",
    "htk.lab": "0 5000000 a\n5000000 10000000 b -1.5\n",
    "festival.lab": "separator ;\n#\n0.5 125 a\n1.0 125 b\n",
    "praat.TextGrid": SHORT,
}


def corpus(alignment, audio_format="NIST"):
    """Write two utterances of a second each, and return the audio file of the second."""
    for name in (Path(f"other{Path(alignment).suffix}"), Path(alignment)):
        name.write_text(ALIGNMENTS[alignment], encoding="utf-8")
        soundfile.write(name.with_suffix(".wav"), np.zeros(8000), 8000, format=audio_format)
    audio(".")
    return name.with_suffix(".wav")


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_an_alignment(name):
    def attempt(rng):
        Path(name).write_bytes(mutated_file(rng, ALIGNMENTS[name].encode()))
        audio(".")

    corpus(name)
    fuzz(attempt, 40, naming=Path(name).stem)


@pytest.mark.parametrize("audio_format", ["NIST", "WAV", "FLAC"])
def test_a_recordings_header(audio_format):
    path = corpus("timit.phn", audio_format)
    whole = path.read_bytes()
    end = whole.index(b"end_head") if audio_format == "NIST" else 44

    def attempt(rng):
        if audio_format == "NIST":
            header = mutated_text(rng, whole[:end].decode()).encode().ljust(end)
        else:
            header = mutated_bytes(rng, whole[:end])
        path.write_bytes(header + whole[end:])
        audio(".")

    fuzz(attempt, 30, naming="timit")


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["png", "jpeg", "tiff"])
def test_an_image(suffix):
    Image.new("RGB", (5, 4), "red").save(file := io.BytesIO(), suffix)

    def attempt(rng):
        Path("picture").write_bytes(mutated_bytes(rng, file.getvalue()))
        stack_images([Path("picture")], open_image, 4, "the folder")

    fuzz(attempt, 30, naming="picture")
