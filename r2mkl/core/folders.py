"""Where data sets, the cache and the shipped files live."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent.parent


def data_folder() -> Path:
    return _from_environment("R2MKL_DATA", "data")


def cache_folder() -> Path:
    return _from_environment("R2MKL_CACHE", "cache")


def shipped(name: str) -> Path:
    """Return the `configs` or `data` folder: inside an installed wheel, or beside a checkout."""
    installed = PACKAGE / "shipped" / name
    return installed if installed.is_dir() else PACKAGE.parent / name


def _from_environment(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or user_cache_path("r2mkl") / default).expanduser()
