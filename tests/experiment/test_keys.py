import shutil

import numpy as np
import pytest

from r2mkl.experiment import keys
from r2mkl.experiment.keys import code_digest, digest


def test_digests_see_content_and_not_the_order_of_keys():
    assert digest({"a": 1, 2: np.arange(3)}) == digest({2: np.arange(3), "a": 1})
    variants = [np.arange(4), np.arange(4).reshape(2, 2), np.arange(4.0), np.arange(1, 5), "0123"]
    assert len(set(map(digest, variants))) == len(variants)


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("report/style.py", set()),
        ("solvers/skinny.py", {"models.linear", "models.r2svm"}),
        ("solvers/omp.py", {"features.patches"}),
        ("solvers/stacking.py", {"models.r2svm"}),
    ],
)
def test_an_edit_outdates_just_what_runs_it(tmp_path, monkeypatch, edited, stale):
    package = shutil.copytree(keys.PACKAGE, tmp_path / "r2mkl", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(keys, "PACKAGE", package)
    modules = ["features.patches", "models.linear", "models.r2svm", "experiment.tasks"]
    before = {name: code_digest.__wrapped__(f"r2mkl.{name}") for name in modules}
    with (package / edited).open("a") as file:
        file.write("CHANGED = 1\n")
    after = {name: code_digest.__wrapped__(f"r2mkl.{name}") for name in modules}
    assert {name for name in modules if before[name] != after[name]} == stale
