"""The `r2mkl` command. Commands import the library when they run, so that `--help` is instant."""

import io
import sys
from typing import Any

import click

from r2mkl import __version__
from r2mkl.cli.experiments import report, run, sweep
from r2mkl.cli.housekeeping import cache, configs, data
from r2mkl.cli.inspect import inspect
from r2mkl.cli.own_data import compare, fit
from r2mkl.cli.saved_models import predict, score
from r2mkl.core.errors import InputError, TaskError
from r2mkl.core.garbage import spare_full_collections
from r2mkl.core.text import printable

_INTERRUPTED = 130


class _BadInput(click.ClickException):
    exit_code = 2


def _shown(error: Exception) -> str:
    return "\n".join(map(printable, str(error).split("\n")))


def _explained(error: Exception) -> click.ClickException:
    match error:
        case InputError() | OSError():
            return _BadInput(_shown(error))
        case MemoryError():
            return _BadInput(f"the memory ran out; use fewer rows or columns. {_shown(error)}")
        case TaskError():
            return click.ClickException(_shown(error))
    return click.ClickException(
        f"r2mkl itself failed ({type(error).__name__}: {_shown(error)}). Please report that, with "
        "the traceback that `r2mkl --debug ...` shows"
    )


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise  # click ends quietly, or with its own message
        except Exception as error:
            if ctx.params["debug"]:
                raise
            raise _explained(error) from error
        except KeyboardInterrupt:
            click.echo("Interrupted. The same command resumes from the finished tasks.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Program,
    commands=[run, sweep, report, inspect, compare, fit, predict, score, configs, data, cache],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="r2mkl")
@click.option("--debug", is_flag=True, help="Show tracebacks.")
def main(debug: bool) -> None:
    """Run experiments with Random Recursive SVMs and learnt kernels. Try: r2mkl run quickstart

    Exit status: 0 done, 1 a task failed, 2 bad input.
    """
    spare_full_collections()
    _set_output_encoding()


def _set_output_encoding() -> None:
    """Write UTF-8 to files and pipes, and spell out the characters that a terminal lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
