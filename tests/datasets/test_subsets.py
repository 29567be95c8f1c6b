import zlib
from pathlib import Path

import numpy as np

from r2mkl.datasets import subsets
from r2mkl.datasets.published.cifar10 import cifar10


def test_patterns_keep_the_order_and_spell_out_awkward_names():
    names = ["a/3.jpg", "a/1.jpg", "a/2.png", "b/1.jpg", "a/4.jpg", "c/x,y.jpg", "c/z.jpg"]
    patterns = subsets.file_patterns([Path("root", name) for name in names], Path("root"))
    assert patterns == ["a/{3,1}.jpg", *names[2:]]


def test_checksums_pick_a_subset_out_of_the_whole_binary_edition(tmp_path, monkeypatch):
    monkeypatch.setattr(subsets, "BLOCK_RECORDS", 5)
    whole = np.random.default_rng(0).integers(0, 10, (40, 3073), np.uint8)
    for number, batch in enumerate(np.split(whole[:10], 5), start=1):
        batch.tofile(tmp_path / f"data_batch_{number}.bin")
    whole[25:35].tofile(tmp_path / "test_batch.bin")
    blocks = [f"{zlib.crc32(block.tobytes()):08x}" for block in np.split(whole, 8)]
    assert cifar10(str(tmp_path)).subset == {"train_blocks": blocks[:2], "test_blocks": blocks[5:7]}
