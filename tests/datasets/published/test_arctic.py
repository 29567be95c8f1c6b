import dataclasses
import hashlib
import io
import tarfile

import pytest

from r2mkl import InputError
from r2mkl.datasets.published import arctic as module
from r2mkl.datasets.published.arctic import arctic
from r2mkl.datasets.published.catalogue import catalogue


@pytest.fixture
def release(record, tmp_path, samples):
    """52 utterances of two frames, of which only the first two say "aa"."""
    folder = tmp_path / "cmu_us_slt_arctic"
    (folder / "lab").mkdir(parents=True)
    for number in range(52):
        name = f"arctic_{'ab'[number // 26]}{number % 26:04}"
        record(folder / "wav" / f"{name}.wav", None, sound=samples[:560])
        (folder / "lab" / f"{name}.lab").write_text(f"#\n0.035 125 {'aa' if number < 2 else 'b'}\n")
    return folder


def test_it_downloads_once_and_tests_on_the_last_fifty(release, server, monkeypatch):
    packed, entry = io.BytesIO(), catalogue()["arctic"]
    with tarfile.open(fileobj=packed, mode="w:bz2") as tar:
        tar.add(release, release.name)
    server.files[f"/{entry.file_name}"] = packed.getvalue()
    checksum = f"sha256:{hashlib.sha256(packed.getvalue()).hexdigest()}"
    entry = dataclasses.replace(entry, url=f"{server.url}/{entry.file_name}", checksum=checksum)
    monkeypatch.setattr(module, "catalogue", lambda: {"arctic": entry})
    for data in (arctic(), arctic()):
        assert data.y[~data.is_test].tolist() == ["aa_1", "aa_3"] * 2
        assert "52 of 1,132 utterances" in data.caveat
        assert data.subset["train_files"] == ["wav/{arctic_a0000,arctic_a0001}.wav"]
        assert data.subset["test_files"][0].count("arctic_") == 50
    assert len(server.requests) == 1


def test_a_whole_copy_is_not_called_partial(release, monkeypatch):
    monkeypatch.setattr(module, "_N_RELEASED", 52)
    assert arctic(str(release)).caveat == "states are thirds of each phone"


def test_missing_files_are_explained(release):
    (release / "wav/arctic_a0003.wav").unlink()
    with pytest.raises(InputError, match=r"arctic_a0003\.wav: No such file"):
        arctic(str(release.parent))
    for path in sorted(release.glob("lab/*"))[:2]:
        path.unlink()
    with pytest.raises(InputError, match="holds 50 alignments"):
        arctic(str(release))


def test_the_real_corpus(real_data):
    real_data("arctic")
    data = arctic()
    assert len(set(data.groups[data.is_test])) == 50
    assert {"pau_1", "aa_2", "zh_3"} < set(data.y)
