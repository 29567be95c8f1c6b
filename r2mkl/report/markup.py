"""A table as Markdown. Whatever a user named stays plain text."""

import re
from collections.abc import Sequence

from r2mkl.report.table import Table


def markdown(table: Table, further: Sequence[Table] = (), finding: str = "") -> str:
    """Return a page, which the first table's title heads, above the `finding`."""
    blocks = [f"# {_plain_markdown(table.title)}", _plain_markdown(finding), *_markdown_body(table)]
    for each in further:
        blocks += [f"## {_plain_markdown(each.title)}", *_markdown_body(each)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_body(table: Table) -> list[str]:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rules = [":--" if index < table.n_labels else "--:" for index in range(len(table.header))]
    header, *body = ([_plain_markdown(cell) for cell in row] for row in (table.header, *table.rows))
    grid = "\n".join(map(line, [header, rules, *body]))
    return [grid, *map(_plain_markdown, table.notes)]


def _plain_markdown(text: str) -> str:
    # An underscore inside a word, and a bracket that opens no link, are literal already.
    return re.sub(r"[\\`*|<&$~]|\](?=\()|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
