"""The sigmoid 1 / (1 + exp(-z)), as floats or as 16-bit levels."""

from math import log

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats
from r2mkl.rows.devices import HOST, Tensor, is_tensor

TOP_LEVEL = 2**16 - 1  # stands for 1

_LIMIT = 30  # on |z|, so that exp cannot overflow and no output is a slow subnormal number
_FEW_VALUES = 500_000  # on fewer, the loop would not save the time that compiling it takes
_LOG_2 = log(2)
_f = np.float32


def sigmoid(z: Tensor) -> Tensor:
    """Return a new array of the shape and type of `z`, on its device."""
    if is_tensor(z):
        return z.sigmoid()
    out = HOST.empty(z.shape, z.dtype)
    if z.dtype == np.float32 and z.size > _FEW_VALUES:
        _scaled_sigmoid(_flat(z), _f(1), _f(0), out.reshape(-1))
        return out
    np.exp(np.clip(z, -_LIMIT, _LIMIT, out=out), out=out)
    out /= out + 1
    return out


def sigmoid_levels(z: Floats) -> Array:
    """Return the sigmoid of float32 values times `TOP_LEVEL`, rounded to uint16."""
    levels = HOST.empty(z.shape, np.uint16)
    _scaled_sigmoid(_flat(z), _f(TOP_LEVEL), _f(0.5), levels.reshape(-1))
    return levels


def _flat(z: Floats) -> Floats:
    return np.require(z, requirements="CW").reshape(-1)


@compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _scaled_sigmoid(z: Floats, scale: float, offset: float, out: Array) -> None:
    """exp(z) is 2^n exp(r), with |r| <= log(2) / 2, where six terms leave an error of 1e-7."""
    for i in range(len(z)):
        x = min(max(z[i], _f(-_LIMIT)), _f(_LIMIT))
        n = np.rint(x * _f(1 / _LOG_2))
        r = x - n * _f(_LOG_2)
        tail = _f(1 / 24) + r * (_f(1 / 120) + r * _f(1 / 720))
        series = _f(1) + r * (_f(1) + r * (_f(1 / 2) + r * (_f(1 / 6) + r * tail)))
        power = np.int32((n + _f(127)) * _f(2**23)).view(np.float32)  # the bits of 2^n
        exp = series * power
        out[i] = scale * exp / (exp + _f(1)) + offset
