"""The decorator that turns an estimator's fields into its parameters, and completes its `help`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

from r2mkl.core import docstrings

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False)
def estimator_class(*, kw_only: bool = False) -> Callable[[Class], Class]:
    """Make a class's fields its keyword arguments, as scikit-learn expects of `__init__`.

    A field's annotation is its check in `fit` and in a config. The class that declares a field
    describes it, without its default; the docstring of each subclass then lists it too.
    """

    def decorate(cls: Any) -> Any:
        cls._written_doc = cls.__doc__
        dataclass(cls, eq=False, repr=False, kw_only=kw_only, match_args=False)
        _hide_annotations(cls)
        cls.__doc__ = docstrings.completed(cls)
        return cls

    return decorate


class _Fields(dict[str, Any]):
    def __repr__(self) -> str:
        return f"<{len(self)} parameters>"


def _hide_annotations(cls: Any) -> None:
    """Keep the checks out of `help`. They remain in the annotations of `__init__`."""
    parameters = inspect.signature(cls.__init__).parameters.values()
    plain = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    cls.__init__.__signature__ = inspect.Signature(plain)
    cls.__dataclass_fields__ = _Fields(cls.__dataclass_fields__)
    cls.__annotations__ = {}
