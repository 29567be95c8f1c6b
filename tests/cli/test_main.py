import pytest
from click.testing import CliRunner

from r2mkl import InputError
from r2mkl.cli.main import main


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("mend it"), 2, "mend it"),
        (MemoryError(), 2, "the memory ran out"),
        (KeyError("x"), 1, "r2mkl itself failed (KeyError: 'x')"),
    ],
)
def test_only_debug_lets_a_traceback_through(monkeypatch, error, status, message):
    def fail():
        raise error

    monkeypatch.setattr("r2mkl.cli.housekeeping.shipped_configs", fail)
    result = CliRunner().invoke(main, ["configs"], catch_exceptions=False)
    assert result.exit_code == status
    assert message in result.stderr
    assert CliRunner().invoke(main, ["--debug", "configs"]).exception is error
