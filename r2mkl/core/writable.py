"""Find out before long work whether its result could be written."""

import os
import tempfile
from pathlib import Path


def probe_folder(folder: Path) -> None:
    """Raise the `OSError` that making `folder` and writing to it would, and leave nothing there."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would hide a broken link)
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    with tempfile.TemporaryDirectory(prefix=".r2mkl-", dir=existing) as stand_in:
        Path(stand_in, folder.relative_to(existing)).mkdir(parents=True, exist_ok=True)
