"""Refuse a data set that cannot fit in memory, before it is read."""

from r2mkl.core.errors import InputError
from r2mkl.core.memory import available_memory


def require_memory(n_bytes: float, contents: str, remedy: str) -> None:
    if n_bytes > (available := available_memory()):
        raise InputError(
            f"{contents} need {n_bytes / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is "
            f"available; {remedy}"
        )
