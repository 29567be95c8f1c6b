"""Check constructor arguments against their annotations.

The annotation is the only statement of what a parameter accepts: `fit` and the config loader both
check against it.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from r2mkl.core.errors import InputError

Count: TypeAlias = Annotated[int, Field(ge=1)]
Positive: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Fraction: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
Seed: TypeAlias = Annotated[int, Field(ge=0, lt=2**32)] | np.random.RandomState | None

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


@cache
def _adapters(target: Callable[..., Any]) -> dict[str, TypeAdapter[Any]]:
    function = inspect.getattr_static(target, "__init__") if inspect.isclass(target) else target
    hints = get_type_hints(function, include_extras=True)
    names = inspect.signature(target).parameters
    return {name: TypeAdapter(hints.get(name, Any), config=_STRICT) for name in names}


def parameter_names(target: Callable[..., Any]) -> list[str]:
    return list(_adapters(target))


def check_value(target: Callable[..., Any], name: str, value: object) -> None:
    """Raise `InputError` unless `target`, a class or a function, accepts `value` for `name`."""
    is_number_or_list = isinstance(value, np.generic | np.ndarray) and value.ndim <= 1
    plain = np.asarray(value).tolist() if is_number_or_list else value
    try:
        _adapters(target)[name].validate_python(plain)
    except ValidationError as error:
        raise InputError(f"{name} {requirement(error.errors())}; got {value!r}") from None


def requirement(problems: Iterable[ErrorDetails]) -> str:
    """Word pydantic's complaints about one value as "must be this or that"."""
    wanted = dict.fromkeys(
        "a list" if p["type"] == "sequence_str" else re.sub(r"^\w+ should (be )?", "", p["msg"])
        for p in problems
    )
    return re.sub(r"^must be (?=have|match)", "must ", f"must be {' or '.join(wanted)}")


def check_params(estimator: object) -> None:
    """Check every constructor argument that `estimator` stores."""
    for name in parameter_names(type(estimator)):
        check_value(type(estimator), name, getattr(estimator, name))


def matching(pattern: str, in_words: str) -> AfterValidator:
    """Annotate a `str` that `pattern` must match in full. `in_words` completes "must be"."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PydanticCustomError("pattern", "Text should be {form}", {"form": in_words})
        return text

    return AfterValidator(check)
