import os
import re
from types import SimpleNamespace

import numpy as np
import pytest

from scripts.benchmarks import PARTS, measure, page
from scripts.benchmarks.squared_hinge import Problem, least_effort


def section(part, measured):
    items = [page.table(["a", "b"], [[1, measured]]), page.Target(part, "{:.0f}x", 3, measured)]
    return page.Section.of(part, f"About {part}, briefly.\n\nThe method.\n", items, "today.")


def test_a_part_renews_its_own_section_and_targets_and_no_others():
    one = page.updated("", section("wide", 5))
    both = page.updated(one, section("linear", 2))
    assert "| [linear](#about-linear-briefly) | 3x |  | 2x | **no** |" in both
    assert both.index("## About linear") < both.index("## About wide")
    renewed = page.updated(both, section("linear", 4))
    assert renewed == page.updated(one, section("linear", 4))
    assert "| 3x |  | 4x | yes |" in renewed
    assert "| 3x |  | 5x | yes |" in renewed


def test_a_ceiling_is_met_from_below():
    assert page.Target("help", "{} s", 0.3, 0.2, ceiling=True).cells()[1:] == (
        "at most 0.3 s", "", "0.2 s", "yes",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("measured", "verdict"), [(2.9, "**no**"), (3, "floor only"), (4, "floor and aim")]
)
def test_a_floor_and_an_aim_are_judged_apart(measured, verdict):
    assert page.Target("speed", "{}x", 3, measured, aim=4).cells()[1::3] == ("3x", verdict)
    time = page.Target("time", "{}", 1 / 3, 1 / measured, ceiling=True, aim=1 / 4)
    assert time.cells()[-1] == verdict


def test_the_committed_page_has_every_part():
    text = page.PATH.read_text("utf-8")
    assert tuple(re.findall(r"^\*`(\w+)`: ", text, re.MULTILINE)) == PARTS
    assert measure.UNFINISHED not in text


def test_a_part_that_fails_keeps_its_results_and_says_so(monkeypatch, tmp_path):
    def run():
        yield "An early result."
        raise MemoryError

    part = SimpleNamespace(__doc__="Title.\n\nThe method.", run=run)
    monkeypatch.setattr(measure, "import_module", lambda name: part)
    monkeypatch.setattr(measure, "_provenance", lambda peers: "today.")
    monkeypatch.setattr(page, "PATH", tmp_path / "page.md")
    page.PATH.touch()
    with pytest.raises(MemoryError):
        measure.measure_part("wide")
    assert page.PATH.read_text("utf-8").endswith(
        f"An early result.\n\n*`wide`: today. {measure.UNFINISHED}*\n"
    )


def test_blas_is_left_to_choose_its_kernel_and_threads(monkeypatch):
    preset = dict.fromkeys(["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS", "HOME"], "")
    monkeypatch.setattr(os, "environ", preset)
    measure.unset_blas_settings()
    assert list(preset) == ["HOME"]


def test_the_judge_tells_a_rough_solution_from_a_good_one():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    problem = Problem((rng.normal(size=(300, 6)) + np.eye(6)[y]).astype(np.float32), y, C=0.5)
    optimum = problem.optimum_by_lbfgs()
    assert problem.objective(*problem.liblinear(1e-8)) == pytest.approx(optimum, rel=1e-5)

    def shrunk(factor):
        return tuple(factor * part for part in problem.ours(1e-6))

    assert least_effort(problem, optimum, "{}", shrunk, [0.9, 1, 1.1], patience=0).label == "1"
