import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from r2mkl.cli.main import main
from r2mkl.report import build


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of a report's time."""
    monkeypatch.setattr(build, "_figures", lambda _: [("accuracy", Figure((0.1, 0.1)))])


@pytest.fixture
def cli():
    def cli(line, status=0):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == status, result.output
        return result

    return cli


@pytest.fixture
def patients():
    """Give the views and the labels of a cohort, in which `dose` and `ward` tell the label."""

    def patients(n_rows=60, seed=0):
        rng = np.random.default_rng(seed)
        index = pd.Index([f"s{seed}-{number}" for number in range(n_rows)], name="id")
        is_ill = np.arange(n_rows) % 3 == 0
        ward = np.where(is_ill ^ (rng.random(n_rows) < 0.2), "north", "south")
        clinic = {"dose": rng.normal(1.5 * is_ill).round(4), "ward": ward}
        genes = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(4), index, ["g1", "g2", "g3"])
        y = pd.Series(np.where(is_ill, "ill", "well"), index, name="dx")
        return {"clinic": pd.DataFrame(clinic, index), "genes": genes}, y

    return patients


@pytest.fixture
def save():
    """Write a cohort's files, and return them as the arguments VIEW=FILE."""

    def save(prefix, views, y):
        for name, frame in (views | {"dx": y}).items():
            frame.to_csv(f"{prefix}{name}.csv")
        return [f"{name}={prefix}{name}.csv" for name in (*views, "dx")]

    return save
