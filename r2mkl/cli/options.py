"""Options that several commands share, and the means of sharing them."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import click

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


def adding(*options: Decorator) -> Decorator:
    """Join click options into one decorator, which lists them in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _allow_plugins(context: click.Context, _: click.Parameter, names: Sequence[str]) -> None:
    if names:
        from r2mkl.core.plugins import allowing

        context.with_resource(allowing(names))


# The plugins hold for as long as the command runs, which gets no argument for them.
plugin_option = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE",
    expose_value=False,
    callback=_allow_plugins,
    help="Import this Python file or installed library, for types such as lab.Mine. Repeatable.",
)
