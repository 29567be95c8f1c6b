"""Write the generated pages of docs/reference from the schema, the commands and the docstrings."""

import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING
from pathlib import Path
from typing import Any, get_type_hints

import click
from pydantic import ConfigDict, TypeAdapter
from sklearn.base import BaseEstimator

import r2mkl
from r2mkl.cli.main import main
from r2mkl.core import docstrings
from r2mkl.core.registry import Registry
from r2mkl.datasets.registry import SOURCES
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.experiment.config.figures import FIGURES
from r2mkl.experiment.config.schema import Config
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS

DOCS = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- `make docs` writes this page from the code. Edit the docstrings instead. -->"

CONFIG_INTRO = """\
Every key that a config can have. [Run an experiment](../how-to/experiments.md) shows how they fit
together. An empty default means that the key is unset.

[Top level](#top-level) · [Evaluation](#evaluation) · [Claims](#claims) ·
[Data sources](#data-sources) · [Pipeline steps](#pipeline-steps) · [Classifiers](#classifiers)"""

API_INTRO = """\
`from r2mkl import ...` offers these names, and they are the whole public interface. Estimators and
transformers have scikit-learn's usual methods. Their parameters are their keys in a config, to
which the names link. `help(name)` adds the fitted attributes, references and an example."""

COMMANDS_INTRO = """\
Results go to standard output, and progress and messages to standard error.

| Environment variable | Meaning |
| --- | --- |
| `R2MKL_DATA`, `R2MKL_CACHE` | The data and cache folders, by default in the user's cache. |
| `R2MKL_OFFLINE=1` | Never download. |
| `OMP_NUM_THREADS` | The number of threads. |"""

_KEY_COLUMNS = ("Key", "Default", "Takes", "Meaning")
_LEAST_SHARED = 4  # so many keys of an earlier entry are named, and not described again
_TYPES = {
    "array": "list",
    "boolean": "true or false",
    "integer": "integer",
    "number": "number",
    "object": "mapping",
    "string": "text",
}
_BOUNDS = {"exclusiveMinimum": ">", "minimum": "≥", "exclusiveMaximum": "<", "maximum": "≤"}
_API_GROUPS = {
    "models": "Estimators",
    "features": "Transformers",
    "kernels": "Parts of a learnt kernel",
}
# What users call beside scikit-learn's methods. What a subclass must define is listed too.
_FURTHER_METHODS = re.compile(
    r"staged_.*|predict_(path|files|interval)|explain|effect|objective_function|framed|from_waveforms"
)
_USUAL_METHODS = ("decision_function", "predict", "predict_proba")  # usual only for an estimator

Row = tuple[str, ...]


def table(header: Row, rows: Iterable[Row]) -> str:
    """Write Markdown, without the columns that are empty."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    head, *body = ([cell.replace("|", r"\|") for cell in row] for row in zip(*columns, strict=True))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *body))


def prose(text: str) -> str:
    """Put a docstring's words on one line, and keep its formulas from being read as markup."""
    plain = re.sub(r" ?::$", ":", " ".join(text.split())).replace("``", "`")
    parts = plain.split("`")
    parts[::2] = [re.sub(r"[*<\[]|(?<!\w)_|_(?!\w)", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def summary(target: object) -> str:
    return prose(inspect.cleandoc(target.__doc__ or "").partition("\n\n")[0])


def description(target: object, heading: str = "") -> Iterator[str]:
    """Yield the paragraphs of a docstring's section. An indented one is a formula or a listing."""
    for paragraph in filter(
        None, docstrings.sections(target.__doc__).get(heading, "").split("\n\n")
    ):
        if paragraph.startswith(" "):
            yield f"```text\n{textwrap.dedent(paragraph)}\n```"
        else:
            yield "\n".join(map(prose, re.split(r"\n(?=- |\d\. )", paragraph)))


def meanings(target: Callable[..., Any], heading: str = "Parameters") -> dict[str, str]:
    described = docstrings.entries(target.__doc__, heading)
    return {name: prose(entry.text) for name, entry in described.items()}


def choices(schema: Mapping[str, Any]) -> Iterator[str]:
    """Word what a JSON schema accepts, apart from null."""
    if "anyOf" in schema:
        for option in schema["anyOf"]:
            yield from choices(option)
    elif "enum" in schema or "const" in schema:
        yield from (f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    elif "enum" in schema.get("items", {}):
        yield f"list of {', '.join(choices(schema['items']))}"
    elif "$ref" in schema:
        yield _TYPES["object"]
    elif schema.get("type") in _TYPES:
        bounds = [f" {sign} {schema[key]:.10g}" for key, sign in _BOUNDS.items() if key in schema]
        yield _TYPES[schema["type"]] + " and".join(bounds)


def key_row(name: str, default: object, schema: Mapping[str, Any], meaning: str) -> Row:
    if default is MISSING:
        shown = "required"
    elif default is None or default in ("", (), []) or isinstance(default, dict):
        shown = ""
    else:
        shown = f"`{default if isinstance(default, str) else json.dumps(default)}`"
    return f"`{name}`", shown, "; ".join(dict.fromkeys(choices(schema))), meaning


def section_table(schema: Mapping[str, Any]) -> str:
    rows = [
        key_row(name, own.get("default", MISSING), own, prose(own.get("description", "")))
        for name, own in schema["properties"].items()
    ]
    return table(_KEY_COLUMNS, rows)


def parameter_rows(target: Callable[..., Any], described: Mapping[str, str]) -> dict[str, Row]:
    function = target.__init__ if inspect.isclass(target) else target
    hints, rows = get_type_hints(function, include_extras=True), {}
    for name, parameter in inspect.signature(target).parameters.items():
        if name not in ("layout", "groups"):  # the runner gives these
            adapter = TypeAdapter(hints[name], config=ConfigDict(arbitrary_types_allowed=True))
            default = MISSING if parameter.default is parameter.empty else parameter.default
            rows[name] = key_row(name, default, adapter.json_schema(), described.get(name, ""))
    return rows


def entries(registry: Registry) -> Iterator[str]:
    yield ", ".join(f"[`{name}`](#{name})" for name in registry.entries)
    earlier: dict[str, dict[str, Row]] = {}
    for name in registry.entries:
        target = registry[name]
        rows = parameter_rows(target, meanings(target))
        yield from (f"### {name}", *description(target))
        if target.__name__ in r2mkl.__all__:
            yield f"In Python, it is `{target.__name__}`."
        alike = {
            other: [k for k in rows if rows[k] == own.get(k)] for other, own in earlier.items()
        }
        nearest = max(alike, key=lambda other: len(alike[other]), default="")
        shared = alike[nearest] if len(alike.get(nearest, ())) >= _LEAST_SHARED else []
        earlier[name] = {key: row for key, row in rows.items() if key not in shared}
        if earlier[name]:
            yield table(_KEY_COLUMNS, earlier[name].values())
        if shared:
            yield f"As for [`{nearest}`](#{nearest}): {', '.join(f'`{key}`' for key in shared)}."
        yield from description(target, "Notes")


def config_page() -> Iterator[str]:
    schema = Config.model_json_schema()
    schema["properties"]["name"]["default"] = None  # the loader supplies one
    yield from ("# Config reference", CONFIG_INTRO, "## Top level", section_table(schema))
    figures = ", ".join(f"`{name}`" for name in FIGURES)
    yield f"The [figures](results-folder.md#figures) are {figures}."
    yield from ("## Evaluation", section_table(schema["$defs"]["Evaluation"]))
    yield from ("## Claims", section_table(schema["$defs"]["Claim"]))
    yield from ("## Data sources", "`dataset` has a `source`, and may have a `name` for results.")
    yield from entries(SOURCES)
    yield "## Pipeline steps"
    yield "The step [`views`](../how-to/experiments.md#branch-into-views) branches a pipeline."
    yield from entries(STEPS)
    yield from ("## Classifiers", "Any classifier can have these keys beside its own.")
    rows = [
        ("`type`", "the method's name", "text", "One of the names below."),
        ("`after`", "the last step", "text", "The step whose output it gets, or `data`."),
        *parameter_rows(ColumnSelection, meanings(ColumnSelection, "Attributes")).values(),
    ]
    yield table(_KEY_COLUMNS, rows)
    yield from entries(CLASSIFIERS)


def call(function: Callable[..., Any]) -> str:
    """Write a function's name and arguments, without their annotations and defaults."""
    parameters = inspect.signature(function).parameters.values()
    required = [
        str(each.replace(annotation=each.empty))
        for each in parameters
        if each.default is each.empty
    ]
    names = [name for name in required if name != "self"]
    if len(required) < len(parameters):
        names.append("…")
    return f"`{function.__name__}({', '.join(names)})`"


def api_row(name: str, config_names: Mapping[object, str]) -> Row:
    target = getattr(r2mkl, name)
    if inspect.isfunction(target):
        return call(target), summary(target), ""
    is_estimator = issubclass(target, BaseEstimator)
    methods = [
        call(method)
        for own, method in inspect.getmembers(target, inspect.isroutine)
        if _FURTHER_METHODS.fullmatch(own)
        or own in getattr(target, "__abstractmethods__", ())
        or (own in _USUAL_METHODS and not is_estimator)
    ]
    anchor = config_names.get(target)
    title = f"[`{name}`](config.md#{anchor})" if anchor else f"`{name}`"
    return title, summary(target), ", ".join(methods)


def api_page() -> Iterator[str]:
    yield from ("# Python API", API_INTRO)
    config_names = {each[name]: name for each in (CLASSIFIERS, STEPS) for name in each.entries}
    groups: dict[str, list[Row]] = {title: [] for title in _API_GROUPS.values()}
    for name in sorted(r2mkl.__all__, key=str.casefold):
        package = getattr(r2mkl, name).__module__.split(".")[1]
        title = _API_GROUPS.get(package, "The runner, model files and errors")
        groups.setdefault(title, []).append(api_row(name, config_names))
    for title, rows in groups.items():
        yield from (f"## {title}", table(("Name", "What it is", "Further methods"), rows))
    yield "## Details"
    for name in sorted(r2mkl.__all__, key=str.casefold):
        if getattr(r2mkl, name) not in config_names:
            yield from api_entry(name)


def api_entry(name: str) -> Iterator[str]:
    """Describe what the config reference does not."""
    target = getattr(r2mkl, name)
    yield from (f"### {name}", *description(target))
    for heading in ("Parameters", "Returns", "Attributes"):
        if described := meanings(target, heading):
            rows = [(f"`{key}`", meaning) for key, meaning in described.items()]
            yield table((heading, "Meaning"), rows)
    yield from description(target, "Notes")


def command_entries(command: click.Command, name: str, earlier: set[Row]) -> Iterator[str]:
    """Describe a command and those under it. An option in `earlier` is only named."""
    context = click.Context(command, info_name=name)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    text = inspect.cleandoc(command.help or "").replace("\b\n", "")
    yield from (f"## {name}", f"`{usage}`", *map(prose, text.split("\n\n")))
    options = [each for each in command.params if isinstance(each, click.Option)]
    records = filter(None, (option.get_help_record(context) for option in options))
    rows = [(f"`{flags}`", prose(meaning)) for flags, meaning in records]
    if new := [row for row in rows if row not in earlier]:
        yield table(("Option", "Meaning"), new)
    if shared := [row[0] for row in rows if row in earlier]:
        yield f"As above: {', '.join(shared)}."
    earlier.update(rows)
    if isinstance(command, click.Group):
        for word, each in command.commands.items():
            yield from command_entries(each, f"{name} {word}", earlier)


def commands_page() -> Iterator[str]:
    yield from ("# Commands", COMMANDS_INTRO, *command_entries(main, "r2mkl", set()))


def pages() -> dict[Path, str]:
    written = {"config.md": config_page(), "api.md": api_page(), "commands.md": commands_page()}
    return {
        DOCS / name: "\n\n".join(filter(None, [NOTICE, *blocks])) + "\n"
        for name, blocks in written.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
