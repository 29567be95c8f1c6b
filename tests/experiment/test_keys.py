import hashlib

import numpy as np

from r2mkl.experiment.keys import digest


def test_digests_see_content_and_not_the_order_of_keys():
    assert digest({"a": 1, 2: np.arange(3)}) == digest({2: np.arange(3), "a": 1})
    variants = [np.arange(4), np.arange(4).reshape(2, 2), np.arange(4.0), np.arange(1, 5), "0123"]
    assert len(set(map(digest, variants))) == len(variants)


def test_a_stored_kernel_is_read_once_until_it_changes(tmp_path, monkeypatch):
    reads, file_digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *a: reads.append(a) or file_digest(*a))
    np.save(path := str(tmp_path / "kernel.npy"), np.eye(2))
    before = {digest(path) for _ in range(3)}
    np.save(path, np.eye(3))
    assert digest(path) not in before
    assert len(reads) == 2
