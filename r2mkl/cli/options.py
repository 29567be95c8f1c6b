"""Give several commands the same options."""

from collections.abc import Callable
from typing import TypeAlias

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


def adding(*options: Decorator) -> Decorator:
    """Join click options into one decorator, which lists them in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
