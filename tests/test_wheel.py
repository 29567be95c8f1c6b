import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_runs_a_shipped_config_by_name_away_from_the_checkout(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], text=True)

    assert str(tmp_path) in python("-c", "import r2mkl; print(r2mkl.__file__)")
    assert "linear" in python("-m", "r2mkl", "run", "quickstart", "--only", "linear")
    assert (tmp_path / "site/r2mkl/shipped/data/catalogue.yaml").is_file()
