"""Lists of values, as sweeps and tuning write them."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from r2mkl.core import limits
from r2mkl.core.errors import InputError


def expand(written: Any) -> list[Any]:
    """Turn a value or a list of values into a list, spelling out ranges such as `1..60`."""
    items = written if isinstance(written, list) else [written]
    values = list(islice(chain.from_iterable(map(_spelt_out, items)), limits.LISTED_VALUES + 1))
    if not values:
        raise InputError("the list of values is empty")
    if len(values) > limits.LISTED_VALUES:
        raise InputError(f"there are more than {limits.LISTED_VALUES:,} values; list fewer")
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _spelt_out(item: Any) -> Iterable[Any]:
    bounds = isinstance(item, str) and re.fullmatch(r"(-?\d{1,100})\.\.(-?\d{1,100})", item)
    if not bounds:
        return [item]
    if int(bounds[2]) < int(bounds[1]):
        raise InputError(f"the range {item} must rise")
    return range(int(bounds[1]), int(bounds[2]) + 1)


def is_tuned(value: Any) -> bool:
    return isinstance(value, dict) and "tune" in value


def options(value: Any) -> list[Any]:
    """Return what validation chooses from: the values of `{tune: ...}`, or else the one value."""
    if not is_tuned(value):
        return [value]
    if len(value) > 1:
        raise InputError("`tune` takes a list of values, and no other key beside it")
    return expand(value["tune"])


def is_switched(value: Any) -> bool:
    return isinstance(value, dict) and "by" in value


def cases(value: Any) -> dict[Any, Any]:
    """Return the alternatives of `{by: KEY, CASE: VALUE, ...}`, or else the one value."""
    if not is_switched(value):
        return {None: value}
    if len(value) < 2:
        raise InputError("`by` needs cases beside it, as in {by: n_codes, 50: 0.02, 1600: 0.001}")
    return {case: item for case, item in value.items() if case != "by"}


def switch(value: dict[Any, Any], setting: Any) -> Any:
    """Return the case for `setting`. A positive number takes the nearest, by ratio."""
    listed = cases(value)
    if all(isinstance(each, int | float) and each > 0 for each in (setting, *listed)):
        return listed[min(listed, key=lambda case: max(case / setting, setting / case))]
    if setting not in list(listed):
        raise InputError(
            f"there is no case for {value['by']} {setting!r}; the nearest is taken only if all "
            "cases are positive numbers"
        )
    return listed[setting]
