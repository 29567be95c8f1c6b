"""A table as Markdown and as LaTeX. Whatever a user named stays plain text in both."""

import re
from collections.abc import Sequence

from r2mkl.report.table import Table
from r2mkl.report.wording import sentence

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
    }
)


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


def latex(table: Table, further: Sequence[Table] = (), finding: str = "") -> str:
    """Return `table` environments, which need the booktabs and adjustbox packages."""
    blocks = [finding.translate(_LATEX), *map(_latex_table, (table, *further))]
    return "% Needs \\usepackage{booktabs,adjustbox}\n" + "\n\n".join(filter(None, blocks)) + "\n"


def _latex_table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    alignment = "l" * table.n_labels + "r" * (len(table.header) - table.n_labels)
    caption = " ".join([sentence(table.title), *table.notes]).translate(_LATEX)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.85\textheight}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines)
