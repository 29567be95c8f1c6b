"""Phrases that the readers' messages share. A user's text is always shown through `repr`."""

from r2mkl.core.text import option

HEADER_OR_NOT = (
    f"{option('header', 'true', '--header')} or {option('header', 'false', '--no-header')}"
)
NAME_ENCODING = f"name its encoding with {option('encoding')}, such as cp1252, or save it as UTF-8"
TRANSPOSE = option("transpose", "true", "--transpose FILE")
IF_TURNED = f"if the columns are the subjects, set {TRANSPOSE}"
