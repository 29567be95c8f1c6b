import re

import numpy as np
import pytest

from scripts.benchmarks import PARTS, page
from scripts.benchmarks.squared_hinge import Problem, least_effort


def section(part, measured):
    items = [page.table(["a", "b"], [[1, measured]]), page.Target(part, "{:.0f}x", 3, measured)]
    return page.Section.of(part, f"About {part}, briefly.\n\nThe method.\n", items, "today.")


def test_a_part_renews_its_own_section_and_targets_and_no_others():
    one = page.updated("", section("wide", 5))
    both = page.updated(one, section("linear", 2))
    assert "| [linear](#about-linear-briefly) | 3x | 2x | **no** |" in both
    assert both.index("## About linear") < both.index("## About wide")
    renewed = page.updated(both, section("linear", 4))
    assert renewed == page.updated(one, section("linear", 4))
    assert "| 3x | 4x | yes |" in renewed
    assert "| 3x | 5x | yes |" in renewed


def test_a_ceiling_is_met_from_below():
    assert page.Target("help", "{} s", 0.3, 0.2, ceiling=True).cells()[1:] == (
        "at most 0.3 s", "0.2 s", "yes",
    )  # fmt: skip


def test_the_committed_page_has_every_part():
    assert tuple(re.findall(r"^\*`(\w+)`: ", page.PATH.read_text("utf-8"), re.MULTILINE)) == PARTS


def test_the_judge_tells_a_rough_solution_from_a_good_one():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    problem = Problem((rng.normal(size=(300, 6)) + np.eye(6)[y]).astype(np.float32), y, C=0.5)
    optimum = problem.optimum_by_lbfgs()
    assert problem.objective(*problem.liblinear(1e-8)) == pytest.approx(optimum, rel=1e-5)

    def shrunk(factor):
        return tuple(factor * part for part in problem.ours(1e-6))

    assert least_effort(problem, optimum, "{}", shrunk, [0.9, 1, 1.1], patience=0).label == "1"
