"""The most that a user's file may ask for. The manual lists these, and a test compares."""

from r2mkl.core.errors import InputError
from r2mkl.core.memory import available_memory

CONFIG_BYTES = 1_000_000
YAML_DEPTH = 50
YAML_VALUES = 100_000  # aliases can make a short text stand for billions
YAML_CHARACTERS = 10_000_000  # likewise
LISTED_VALUES = 10_000  # of one swept or tuned key
SWEEP_POINTS = 10_000
TASKS = 1_000_000
SPLITS = 10_000  # each holds the numbers of all its rows
PERMUTATIONS = 100_000  # these are planned one at a time
IMAGE_PIXELS = 150_000_000
TEXT_BYTES = 100_000_000  # an alignment, or an unpacked .Z file
SHEET_ROWS = 2**20  # as in Excel
ARCHIVE_BYTES = 20_000_000_000  # what a data set's archive may unpack to disk

# All else is limited by the free memory. These are the bytes that reading takes:
PER_FILE_BYTE = 10  # for each byte of a table's file, once unpacked
PER_CELL = 48
PER_COLUMN = 500  # its name, and what the layout and the schema say of it
PER_PIXEL = 16
PER_JSON_BYTE = 12


def require_memory(n_bytes: float, contents: str, remedy: str) -> None:
    """Refuse what cannot fit in memory, before it is read."""
    if n_bytes > (available := available_memory()):
        raise InputError(
            f"{contents} need {n_bytes / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is "
            f"available; {remedy}"
        )


def require_size(n_bytes: int, limit: int, what: str, remedy: str) -> None:
    if n_bytes > limit:
        raise InputError(f"{what} exceeds the limit of {limit / 1e6:,.0f} MB; {remedy}")
