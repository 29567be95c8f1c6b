"""The garbage collector's settings in the processes that are r2mkl's own."""

import atexit
import gc

_FULL_COLLECTION_PERIOD = 200  # in collections of the middle generation; Python's own is 10


def spare_full_collections() -> None:
    """Go through all objects rarely, and not at exit. Short-lived cycles are freed as ever.

    The libraries make half a million objects as they are imported. Looking among those for cycles,
    again and again, takes a fifth of a short command.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, _FULL_COLLECTION_PERIOD)
    atexit.register(gc.freeze)
