"""A vectorised `argmax` for compiled loops; numba's own reads one element at a time."""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats

_LOWEST, _MAGNITUDE = np.iinfo(np.int64).min, np.iinfo(np.int64).max


@compiled()
def argmax(values: Floats) -> int:
    """Return the index of the first maximum of contiguous float64 `values`."""
    # The bits of floats sort as integers, once a negative one's magnitude is flipped.
    bits, top = values.view(np.int64), _LOWEST
    for k in range(len(bits)):
        top = max(top, bits[k] ^ ((bits[k] >> 63) & _MAGNITUDE))
    top ^= (top >> 63) & _MAGNITUDE
    for k in range(len(bits)):
        if bits[k] == top:
            return k
    return 0
