"""The flags that say how to read a user's tables, and the config that they stand for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from r2mkl.cli.options import adding
from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.datasets.tables.names import split_name, view_name

_LINES = click.IntRange(min=0)
# The keys that hold for all files or, as FILE=VALUE, for one: the value's type and name, and help.
_FILE_KEYS: dict[str, tuple[Any, str, str]] = {
    "header_rows": (
        _LINES,
        "N",
        "The rows of the header: the names, and any units or descriptions below them. 0 is none.",
    ),
    "separator": (click.STRING, "CHAR", "What separates cells: one character, tab or whitespace."),
    "decimal": (click.Choice([".", ","]), ".|,", "The decimal mark. The other marks thousands."),
    "encoding": (click.STRING, "NAME", "The encoding of text that is not UTF-8, such as cp1252."),
    "sheet": (click.STRING, "NAME", "A worksheet's name or number, or a matrix of a .mat or .npz."),
    "skip": (_LINES, "N", "The lines above the table. By default a title is found; 0 keeps it."),
    "skip_footer": (
        _LINES,
        "N",
        "The rows below the table. By default totals and notes are found.",
    ),
    "missing": (click.STRING, "MARK", "What marks a missing cell, such as -999. Repeatable."),
}
_COLUMN_KEYS = ("label", "id", "drop", "confounds", "categorical", "as_is", "target")

_FORMAT_OPTIONS = (
    click.option(
        "--transpose",
        multiple=True,
        metavar="FILE",
        help="A file whose columns are the subjects. Repeatable.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. By default its contents tell.",
    ),
    *(
        click.option(
            f"--{key.replace('_', '-')}", multiple=True, metavar=f"[FILE=]{value}", help=text
        )
        for key, (_, value, text) in _FILE_KEYS.items()
    ),
)
_COLUMN_OPTIONS = (
    click.option(
        "--label",
        metavar="COLUMN",
        help="What to predict: a column's name, first or last. By default, the column that is "
        "called label, class, target or the like, or else the last.",
    ),
    click.option("--id", metavar="COLUMN", help="Names each subject, and joins the files."),
    click.option("--groups", metavar="COLUMN", help="Ties together rows that no split may part."),
    click.option("--drop", multiple=True, metavar="COLUMN", help="Leave it out. Repeatable."),
    click.option(
        "--confound",
        "confounds",
        multiple=True,
        metavar="COLUMN",
        help="Remove its effect from the features. Repeatable.",
    ),
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN",
        help="Its values are categories, even if numbers. Repeatable.",
    ),
    click.option(
        "--as-is",
        multiple=True,
        metavar="COLUMN",
        help="It is no ID and no subject, and values such as -999 in it are real. Repeatable.",
    ),
    click.option(
        "--target",
        type=click.Choice(["auto", "classes", "number"]),
        help="What the label is.  [default: auto]",
    ),
    click.option(
        "--kernel",
        multiple=True,
        metavar="FILE",
        help="A precomputed kernel between the subjects. Repeatable.",
    ),
    click.option(
        "--column-groups", metavar="FILE", help="Sets of columns, in a GMT file or two columns."
    ),
)


format_options = adding(*_FORMAT_OPTIONS)  # `pop_format` collects these
table_options = adding(*_COLUMN_OPTIONS, *_FORMAT_OPTIONS)  # and `pop_dataset` these


def pop_format(options: dict[str, Any]) -> dict[str, Any]:
    """Take the format flags out of a command's `options`, as keywords of `read_new_rows`."""
    arguments = click.get_current_context().params["files"]
    files = [(name or view_name(path), path) for name, path in map(split_name, arguments)]
    shared, by_file = _pop_file_keys(options, files)
    keywords = shared | _pop_given(options, ("header", "transpose"))
    return keywords | {"by_file": by_file} if by_file else keywords


def pop_dataset(files: Sequence[str], options: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    """Take the table flags out of `options`. Return a config's `dataset` and `evaluation.groups`.

    A file is a path or `name=path`. One that only --transpose or --kernel gives is added.
    """
    views: dict[str, dict[str, Any]] = {}
    for argument in files:
        _add_view(views, argument)
    for key in ("transpose", "kernel"):
        for argument in options.pop(key):
            (_find_view(views, argument) or _add_view(views, argument))[key] = True
    if not views:
        raise InputError("name at least one file")
    shared, by_file = _pop_file_keys(options, [(name, v["path"]) for name, v in views.items()])
    for view in views.values():
        view |= by_file.get(view["path"], {})
    (name, first), *others = views.items()
    is_plain = not others and "kernel" not in first and name == view_name(first["path"])
    dataset = {"source": "table", **shared, **(first if is_plain else {"views": views})}
    dataset |= _pop_given(options, (*_COLUMN_KEYS, "header"))
    if column_groups := options.pop("column_groups"):
        dataset["column_groups"] = {"path": column_groups}
    return dataset, options.pop("groups")


def _pop_file_keys(
    options: dict[str, Any], files: Sequence[tuple[str, str]]
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the keys for all `files`, each a view and a path, and by path those for one."""
    by_file: dict[str | None, dict[str, Any]] = {}
    for key, (kind, _, _) in _FILE_KEYS.items():
        for argument in options.pop(key):
            path, text = _split_file(argument, files)
            try:
                value = kind.convert(text, None, None)
            except click.BadParameter as error:
                hint = f" Before = goes one of the files: {quoted(path for _, path in files)}."
                message = error.message + (hint if "=" in text else "")
                raise click.BadParameter(message, param_hint=f"--{key.replace('_', '-')}") from None
            keys = by_file.setdefault(path, {})
            keys[key] = [*keys.get(key, ()), value] if key == "missing" else value
    shared = by_file.pop(None, {})
    if len(files) > 1 and shared.get("skip"):
        click.echo("--skip N cuts every file, and --skip FILE=N cuts one", err=True)
    for keys in by_file.values():
        if "missing" in keys:
            keys["missing"] += shared.get("missing", [])
    return shared, {str(path): keys for path, keys in by_file.items()}


def _split_file(argument: str, files: Sequence[tuple[str, str]]) -> tuple[str | None, str]:
    """Split FILE=VALUE into a path and a value. Anything else is a value for all files."""
    prefix, _, value = argument.partition("=")
    for name, path in files if "=" in argument else ():
        if prefix in (name, Path(path).name) or Path(prefix).resolve() == Path(path).resolve():
            return path, value
    return None, argument


def _pop_given(options: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    values = {key: options.pop(key) for key in keys}
    given = {key: value for key, value in values.items() if value not in (None, ())}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}


def _add_view(views: dict[str, dict[str, Any]], argument: str) -> dict[str, Any]:
    name, path = split_name(argument)
    name = name or view_name(path)
    if name in views:
        raise InputError(
            f"{views[name]['path']} and {path} would both be the view {name!r}; name one of them, "
            f"as in other={path}"
        )
    return views.setdefault(name, {"path": path})


def _find_view(views: dict[str, dict[str, Any]], argument: str) -> dict[str, Any] | None:
    path = Path(split_name(argument)[1]).resolve()
    same = (view for view in views.values() if Path(view["path"]).resolve() == path)
    return views.get(argument) or next(same, None)
