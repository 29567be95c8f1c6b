import hashlib

import numpy as np
import pytest

from r2mkl import KernelSVMClassifier, MKLClassifier
from r2mkl.experiment.cache.keys import digest, identity


def test_digests_see_content_and_not_the_order_of_keys():
    assert digest({"a": 1, 2: np.arange(3)}) == digest({2: np.arange(3), "a": 1})
    variants = [np.arange(4), np.arange(4).reshape(2, 2), np.arange(4.0), np.arange(1, 5), "0123"]
    assert len(set(map(digest, variants))) == len(variants)


def test_any_other_file_name_is_only_text():
    assert digest({"path": "absent.npy"}) != digest({"path": "also absent.npy"})


@pytest.mark.parametrize(
    "model",
    [lambda path: KernelSVMClassifier(store=path), lambda path: MKLClassifier(store={"k": path})],
)
def test_a_stored_kernel_is_read_once_until_it_changes(tmp_path, monkeypatch, model):
    reads, file_digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *a: reads.append(a) or file_digest(*a))
    np.save(path := str(tmp_path / "kernel.npy"), np.eye(2))
    before = {digest(identity(model(path))) for _ in range(3)}
    np.save(path, np.eye(3))
    assert digest(identity(model(path))) not in before
    assert len(reads) == 2
