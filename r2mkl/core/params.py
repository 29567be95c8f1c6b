"""Check constructor arguments against their annotations.

The annotation is the only statement of what a parameter accepts: `fit` and the config loader both
check against it.
"""

import inspect
from functools import cache
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from r2mkl.core.errors import InputError

Count: TypeAlias = Annotated[int, Field(ge=1)]
Positive: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Fraction: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
Seed: TypeAlias = Annotated[int, Field(ge=0, lt=2**32)] | np.random.RandomState | None

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


@cache
def _adapters(cls: type[Any]) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(cls.__init__, include_extras=True)
    names = inspect.signature(cls).parameters
    return {name: TypeAdapter(hints.get(name, Any), config=_STRICT) for name in names}


def parameter_names(cls: type[Any]) -> list[str]:
    return list(_adapters(cls))


def check_value(cls: type[Any], name: str, value: object) -> None:
    """Raise `InputError` unless the constructor of `cls` accepts `value` for `name`."""
    plain = value.tolist() if isinstance(value, np.generic) else value
    try:
        _adapters(cls)[name].validate_python(plain)
    except ValidationError as error:
        wanted = dict.fromkeys(e["msg"].removeprefix("Input should be ") for e in error.errors())
        raise InputError(
            f"{name} of {cls.__name__} must be {' or '.join(wanted)}; got {value!r}"
        ) from None


def check_params(estimator: object) -> None:
    """Check every constructor argument that `estimator` stores."""
    for name in parameter_names(type(estimator)):
        check_value(type(estimator), name, getattr(estimator, name))
