"""The names that labels usually have."""

from r2mkl.datasets.tables.sheets.formats.arrays import LABEL_NAMES as LABEL_NAMES
