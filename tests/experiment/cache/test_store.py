import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.experiment.cache import archive
from r2mkl.experiment.cache.store import Cache

KEY = "0" * 32
ENTRY = {
    "rows": np.arange(60, dtype=np.float32).reshape(20, 3),
    "by_columns_é": np.asfortranarray(np.arange(24.0).reshape(4, 6)),
    "text": np.array(["a", "bc"]),
    "none": np.array([], str),
    "flag": np.array(True),
}


@pytest.fixture(params=["read", "mapped"])
def is_mapped(request, monkeypatch):
    if request.param == "mapped":
        monkeypatch.setattr(archive, "_MAPPED_BYTES", 200)
    return request.param == "mapped"


def assert_is_entry(found):
    assert list(found) == list(ENTRY)
    for name, array in ENTRY.items():
        assert_array_equal(found[name], array, strict=True)


def test_arrays_come_back_aligned_in_their_order_and_numpy_reads_them_too(is_mapped):
    Cache().write(KEY, ENTRY)
    found = Cache().find(KEY)
    assert_is_entry(found)
    assert isinstance(found["rows"].base, np.memmap) == is_mapped
    assert all(array.flags.aligned for array in found.values())
    assert found["by_columns_é"].flags.f_contiguous
    with np.load(*Cache().files()) as plain:
        assert_is_entry(plain)


def test_changing_an_array_spares_the_entry_and_replacing_the_entry_spares_the_array(is_mapped):
    Cache().write(KEY, ENTRY)
    Cache().read(KEY)["rows"][:] = -1
    held = Cache().read(KEY)
    Cache().write(KEY, {"rows": np.zeros(99)})
    assert_is_entry(held)


def test_no_cut_and_no_changed_byte_passes_for_a_whole_entry(is_mapped):
    Cache().write(KEY, ENTRY)
    (path,) = Cache().files()
    whole = path.read_bytes()
    for at in range(0, len(whole), 13):
        path.write_bytes(whole[:at])
        assert Cache().find(KEY) is None
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x48]) + whole[at + 1 :])
        if (found := Cache().find(KEY)) is not None:  # a byte of padding, or of a date
            assert_is_entry(found)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_loading_an_entry_runs_no_code(is_mapped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Cache().write(KEY, ENTRY)
    (path,) = Cache().files()
    np.save(buffer := io.BytesIO(), np.array([Trap()] * 50))
    with zipfile.ZipFile(path, "w") as trapped:
        trapped.comment = b"1"
        trapped.writestr("rows.npy", buffer.getvalue())
    assert Cache().find(KEY) is None
    with pytest.raises(ValueError, match=r"(?i)object"):
        Cache().read(KEY)
    path.write_bytes(pickle.dumps(Trap()))
    assert Cache().find(KEY) is None
    assert not Path("sprung").exists()


def test_clearing_removes_the_locks_that_no_run_holds():
    cache = Cache()
    with cache.scratch("done"):
        cache.write(KEY, ENTRY)
    with cache.scratch("running"):
        assert cache.clear() == 1
        assert [path.name for path in cache.root.rglob("*.*")] == ["scratch-running.lock"]
