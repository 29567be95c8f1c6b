import shutil
import subprocess
import sys

import pytest

from r2mkl.core import code_digest as source


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(source.PACKAGE, tmp_path / "r2mkl", ignore=lambda *_: ["__pycache__"])


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("report/figures/style.py", set()),
        ("solvers/skinny.py", {"models.linear", "models.r2svm.classifier"}),
        ("solvers/omp.py", {"features.images.patches"}),
        ("solvers/r2svm/stacking.py", {"models.r2svm.classifier"}),
    ],
)
def test_an_edit_outdates_just_what_runs_it(package, monkeypatch, edited, stale):
    monkeypatch.setattr(source, "PACKAGE", package)
    modules = [
        "features.images.patches",
        "models.linear",
        "models.r2svm.classifier",
        "experiment.tasks.train",
    ]
    before = {name: source.source_digest.__wrapped__(f"r2mkl.{name}") for name in modules}
    with (package / edited).open("a") as file:
        file.write("CHANGED = 1\n")
    after = {name: source.source_digest.__wrapped__(f"r2mkl.{name}") for name in modules}
    assert {name for name in modules if before[name] != after[name]} == stale


def test_compiled_code_follows_an_edit_to_a_file_that_it_imports(package):
    program = "import numpy as np; from r2mkl.solvers.skinny import products; "
    program += "from r2mkl.rows.lazy import array_rows; "
    program += "X = np.ones((2, 16), 'f'); print(products(array_rows(3 * X), X)[0, 0])"

    def product():
        return float(subprocess.check_output([sys.executable, "-c", program], cwd=package.parent))

    assert product() == 48
    simd = package / "solvers" / "simd.py"
    simd.write_text(simd.read_text().replace("builder.fmul", "builder.fadd"))
    assert product() == 64
