"""Let long loops report progress without knowing who, if anyone, displays it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def displayed_by(display: Display) -> Iterator[None]:
    """Send the bars opened in this scope to `display(label, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def bar(label: str, total: float) -> AbstractContextManager[Advance]:
    """Open a bar, and give the function that advances it; any thread may call that."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda amount: None)


def track(label: str, items: Collection[Item]) -> Iterator[Item]:
    with bar(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
