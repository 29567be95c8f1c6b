import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from r2mkl.cli import experiments, up_to_date
from r2mkl.cli.main import main
from r2mkl.core import code_digest
from r2mkl.core.files import state
from r2mkl.core.folders import PACKAGE, data_folder
from r2mkl.experiment.results.manifest import Manifest
from r2mkl.report import build

OUT = Path("out")
PARENT = """\
dataset: cifar10
pipeline: [thumbnail]
classifiers: {majority: , twin: {type: majority}}
claims: [{text: it beats its twin, classifier: majority, beats: twin}]
"""


def write_batches(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for name in [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]:
        records = rng.integers(0, 256, (4, 3073), np.uint8)
        records[:, 0] = [0, 1, 0, 1]
        records.tofile(folder / f"{name}.bin")


@pytest.fixture(autouse=True)
def project(write_config, monkeypatch):
    write_config("extends: parent.yaml\n")
    Path("parent.yaml").write_text(PARENT)
    (data_folder() / "cifar10").mkdir(parents=True)
    write_batches(data_folder() / "cifar-10-batches-bin")
    monkeypatch.setattr(state, "_TICK_SECONDS", 0)
    monkeypatch.setattr(build, "_figures", lambda analysis: iter(()))  # most of a report's time


@pytest.fixture
def run(monkeypatch):
    """Give the function that runs the config, and says in `was_skipped` if it was not loaded."""
    loads, load = [], experiments._load
    monkeypatch.setattr(experiments, "_load", lambda config: loads.append(config) or load(config))

    def run(*options):
        loads.clear()
        result = CliRunner().invoke(main, ["run", "my.yaml", f"--out={OUT}", *options])
        assert result.exit_code == 0, result.output
        result.was_skipped = not loads
        return result

    return run


def append(path, text):
    path.write_text(path.read_text() + text)


def overwrite_a_pixel_and_restore_the_date():
    path = data_folder() / "cifar-10-batches-bin" / "test_batch.bin"
    before, content = path.stat(), bytearray(path.read_bytes())
    content[1] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_repeated_run_shows_the_same_and_records_that_it_computed_nothing(run):
    first, before = run(), {path.name: path.read_bytes() for path in OUT.iterdir()}
    for again in (run(), run()):
        assert again.was_skipped
        assert again.stdout == first.stdout
        assert "not the official" in again.stderr
    changed = {name for name, content in before.items() if (OUT / name).read_bytes() != content}
    assert changed == {"run.json", "r2mkl-files.json"}
    assert json.loads((OUT / "run.json").read_text())["tasks_computed"] == 0
    assert "run.json" in Manifest.read(OUT).unchanged(OUT)


def test_any_change_makes_it_run_again(run, monkeypatch):
    def install_a_library():
        (site := Path("site").absolute() / "numpy-9.0.dist-info").mkdir(parents=True)
        monkeypatch.syspath_prepend(site.parent)

    changes = {
        "config": lambda: append(Path("my.yaml"), "description: other\n"),
        "extended config": lambda: append(Path("parent.yaml"), "evaluation: {seed: 1}\n"),
        "data": overwrite_a_pixel_and_restore_the_date,
        "a copy that comes first": lambda: write_batches(data_folder() / "cifar10", seed=1),
        "code": lambda: monkeypatch.setattr(up_to_date, "package_digest", lambda: "other"),
        "libraries": install_a_library,
        "an edited file": lambda: append(OUT / "summary.md", "mine"),
        "a deleted file": lambda: (OUT / "report.html").unlink(),
        "a deleted folder": lambda: shutil.rmtree(OUT),
        "another run": lambda: run("--set=evaluation.seed=2"),
        "an emptied cache": lambda: CliRunner().invoke(main, ["cache", "clear"]),
    }
    run()
    for name, change in changes.items():
        assert run().was_skipped, name
        change()
        assert not run().was_skipped, name


def test_warnings_are_shown_again(run):
    run()
    append(OUT / "summary.md", "mine")
    first, again = run(), run()
    assert again.was_skipped
    assert all("Warning: " in each.stderr for each in (first, again))


@pytest.mark.parametrize("reason", ["named file", "fresh file", "plugin", "edit under way"])
def test_no_receipt_is_left_unless_all_that_was_read_is_known(run, monkeypatch, reason):
    options = {"named file": [f"--set=dataset.path={data_folder()}"], "plugin": ["--plugin=json"]}
    if reason == "fresh file":
        monkeypatch.setattr(state, "_TICK_SECONDS", 3600)
    if reason == "edit under way":
        digests = iter(["before", "after", "before", "before"])
        monkeypatch.setattr(up_to_date, "package_digest", lambda: next(digests))
    assert not any(run(*options.get(reason, ())).was_skipped for _ in range(2))


def test_the_check_needs_none_of_the_slow_libraries():
    slow = {"matplotlib", "numba", "pandas", "scipy", "sklearn"}
    script = f"import sys, r2mkl.cli.up_to_date; assert not {slow} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], cwd=PACKAGE.parent, check=True)


def test_the_package_digest_leaves_out_no_kind_of_template():
    suffixes = {path.suffix for path in (PACKAGE / "report" / "templates").iterdir()}
    assert suffixes <= set(code_digest._SOURCE_SUFFIXES)
