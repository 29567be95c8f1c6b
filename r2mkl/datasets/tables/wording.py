"""Phrases that the readers' messages share. A user's text is always shown through `repr`."""


def option(key: str, value: str = "", flag: str = "") -> str:
    """Name a setting both as a config's key and as a flag."""
    flag = flag or f"--{key.replace('_', '-')} {value}".strip()
    return f"`{key}: {value}` ({flag})" if value else f"`{key}` ({flag})"


HEADER_OR_NOT = (
    f"{option('header', 'true', '--header')} or {option('header', 'false', '--no-header')}"
)
NAME_ENCODING = f"name its encoding with {option('encoding')}, such as cp1252, or save it as UTF-8"
TRANSPOSE = option("transpose", "true", "--transpose FILE")
IF_TURNED = f"if the columns are the subjects, set {TRANSPOSE}"
