"""The `r2mkl` command. Commands import the library when they run, so that `--help` is instant."""

from typing import Any

import click

from r2mkl import __version__
from r2mkl.cli.experiments import report, run, sweep
from r2mkl.cli.housekeeping import cache, configs, data
from r2mkl.cli.inspect import inspect
from r2mkl.cli.own_data import compare, fit, predict
from r2mkl.core.errors import InputError, TaskError
from r2mkl.core.text import printable

_INTERRUPTED = 130


class _BadInput(click.ClickException):
    exit_code = 2


def _shown(error: Exception) -> str:
    return "\n".join(map(printable, str(error).split("\n")))


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InputError, OSError) as error:
            if ctx.params["debug"]:
                raise
            raise _BadInput(_shown(error)) from error
        except TaskError as error:
            raise click.ClickException(_shown(error)) from error
        except KeyboardInterrupt:
            click.echo("Interrupted. The same command resumes from the finished tasks.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Program,
    commands=[run, sweep, report, inspect, compare, fit, predict, configs, data, cache],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="r2mkl")
@click.option("--debug", is_flag=True, help="Show tracebacks.")
def main(debug: bool) -> None:
    """Run experiments with Random Recursive SVMs and learnt kernels. Try: r2mkl run quickstart

    Exit status: 0 done, 1 a task failed, 2 bad input.
    """
