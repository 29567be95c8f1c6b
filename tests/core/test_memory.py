import subprocess
import sys

import pytest

from r2mkl.core import memory


@pytest.mark.parametrize(
    ("membership", "top", "limit", "statistics"),
    [
        ("0::/job/step", ".", "memory.max", "file 900\nanon 300\n"),
        ("4:memory:/job/step\n0::/", "memory", "memory.limit_in_bytes", "rss 1\ntotal_rss 300\n"),
    ],
)
@pytest.mark.parametrize("limited", [".", "job", "job/step"])
def test_a_limit_on_any_enclosing_group_counts_less_what_is_used(
    tmp_path, monkeypatch, membership, top, limit, statistics, limited
):
    (tmp_path / top / "job/step").mkdir(parents=True)
    for group in (".", "job", "job/step"):
        (tmp_path / top / group / limit).write_text("1000" if group == limited else "max")
        (tmp_path / top / group / "memory.stat").write_text(statistics)
    (tmp_path / "membership").write_text(membership)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(memory, "_group_limits", memory._group_limits.__wrapped__)
    assert memory.available_memory() == 700


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_what_ulimit_leaves_can_be_had_and_no_more(kind):
    script = f"""
import mmap, resource
from r2mkl.core.memory import available_memory
resource.setrlimit(resource.{kind}, (300_000_000, 300_000_000))
left = int(available_memory())
for size in (left - 2_000_000, left + 2_000_000):
    mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    print("got it")
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout == "got it\n"
    assert "Cannot allocate memory" in ended.stderr
