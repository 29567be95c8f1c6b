import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from r2mkl.core.files.file_set import locked
from r2mkl.experiment.results.folder import report_files, result_files
from r2mkl.experiment.results.manifest import MANIFEST
from r2mkl.report import build
from tests.report.test_report import store


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def files_of(config):
    return {"config.yaml", MANIFEST, *result_files(config), *report_files(config)}


def test_a_run_and_its_report_write_the_files_that_the_next_run_removes(
    awkward_results, tmp_path, monkeypatch
):
    draw = build._figures  # rendering is most of a report's time
    monkeypatch.setattr(build, "_figures", lambda a: [(n, Figure((1, 1))) for n, _ in draw(a)])
    config = awkward_results.config | {
        "claims": [{"text": "t", "classifier": "mkl", "beats": ["majority"]}],
        "evaluation": awkward_results.config["evaluation"] | {"permutations": 2},
        "figures": ["kernel_weights", "confusion", "codebook"],
    }
    null = pd.DataFrame({"classifier": "mkl", "permutation": [0, 1, 2], "score": [0.9, 0.5, 0.4]})
    panels = {"codebook": {"pipeline": {"atoms": np.ones((1, 2, 2, 1))}}}
    replace(awkward_results, config=config, permutations=null, panels=panels).save(tmp_path)
    build.write_report(tmp_path)
    assert names_in(tmp_path) == files_of(config)

    build.write_report(store(tmp_path, {}))
    assert names_in(tmp_path) == files_of({}) - {"predictions.npz"} | {"previous"}


def is_locked(folder):
    fcntl = pytest.importorskip("fcntl")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def test_no_other_run_can_replace_the_results_while_their_report_is_written(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(build, "_figures", lambda _: [("accuracy", Figure((1, 1)))])
    monkeypatch.setattr(build.floats, "tables", lambda *_: str(seen.append(is_locked(tmp_path))))
    build.write_report(store(tmp_path, {}))
    assert seen == [True]
    assert not is_locked(tmp_path)


def test_the_lock_outlasts_a_scope_within_it(tmp_path):
    with locked(tmp_path):
        store(tmp_path, {})
        assert is_locked(tmp_path)
