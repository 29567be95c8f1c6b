import numpy as np
import pytest
import soundfile


@pytest.fixture
def samples():
    """Eight frames at 16 kHz, centred on the samples 200, 360, ... 1320."""
    return np.random.default_rng(0).integers(-3000, 3000, 1600).astype(np.int16)


@pytest.fixture
def record(tmp_path, samples):
    """Give the function that writes an audio file, and beside it an alignment unless it is None."""

    def write(name, alignment="0 680 aa\n680 1600 q\n", suffix=".phn", sound=samples, **form):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound, **{"samplerate": 16000, "format": "WAV"} | form)
        if alignment is not None:
            path.with_suffix(suffix).write_text(alignment)
        return path

    return write
