"""A table as Markdown and as LaTeX. Whatever a user named stays plain text in both."""

import re

from r2mkl.report.table import Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


def markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rules = [":--" if index < table.n_labels else "--:" for index in range(len(table.header))]
    header, *body = ([_plain_markdown(cell) for cell in row] for row in (table.header, *table.rows))
    grid = "\n".join(map(line, [header, rules, *body]))
    title, *notes = map(_plain_markdown, (table.title, *table.notes))
    return "\n\n".join([f"# {title}", grid, *notes]) + "\n"


def _plain_markdown(text: str) -> str:
    # An underscore inside a word, and a bracket that opens no link, are literal already.
    return re.sub(r"[\\`*|<&$~]|\](?=\()|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def latex(table: Table) -> str:
    """Return a `table` environment, which needs the booktabs and adjustbox packages."""

    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    alignment = "l" * table.n_labels + "r" * (len(table.header) - table.n_labels)
    caption = " ".join([table.title.rstrip(".") + ".", *table.notes]).translate(_LATEX)
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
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
    return "\n".join(lines) + "\n"
