"""The flags that say how to read a user's tables, and the config that they stand for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from r2mkl.cli.options import adding
from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.names import split_name, view_name

_FORMAT_KEYS = (
    "header",
    "separator",
    "decimal",
    "encoding",
    "sheet",
    "skip",
    "skip_footer",
    "missing",
)
_COLUMN_KEYS = ("label", "id", "drop", "confounds", "categorical", "target")

_FORMAT_OPTIONS = (
    click.option(
        "--transpose",
        multiple=True,
        metavar="FILE",
        help="A file whose columns are the subjects. Repeatable.",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--separator", metavar="CHAR", help="One character, tab or whitespace."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1251."),
    click.option("--sheet", metavar="NAME", help="A worksheet, or a matrix of a .mat or .npz."),
    click.option("--skip", type=click.IntRange(min=0), metavar="N", help="Lines above the table."),
    click.option(
        "--skip-footer", type=click.IntRange(min=0), metavar="N", help="Rows below the table."
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="MARK",
        help="What marks a missing cell, such as -999. Repeatable.",
    ),
)
_COLUMN_OPTIONS = (
    click.option(
        "--label",
        default="last",
        show_default=True,
        metavar="COLUMN",
        help="What to predict: a column's name, first or last.",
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
    return _pop_given(options, (*_FORMAT_KEYS, "transpose"))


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
    (name, first), *others = views.items()
    is_plain = not others and "kernel" not in first and name == view_name(first["path"])
    dataset = {"source": "table", **(first if is_plain else {"views": views})}
    dataset |= _pop_given(options, (*_COLUMN_KEYS, *_FORMAT_KEYS))
    if column_groups := options.pop("column_groups"):
        dataset["column_groups"] = {"path": column_groups}
    return dataset, options.pop("groups")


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
