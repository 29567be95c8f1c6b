"""Plain text in LaTeX: how it is written, and about how wide it will be."""

import re
import unicodedata

# pdfLaTeX stops at a character that it lacks, so there such text is shown by its code points.
UNICODE_COMMAND = r"\providecommand{\unicodetext}[2]{\ifdefined\Umathchar#1\else#2\fi}"
_LONGEST_WORD = 25  # characters; a longer one may be broken anywhere

_GREEK = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
_MATHS = {
    **{c: rf"\{name.lower() if c.islower() else name.title()}" for c, name in _GREEK.items()},
    **{"±": r"\pm", "†": r"^\dagger", "²": "^2", "³": "^3", "°": r"^\circ", "→": r"\to"},
    **{"≤": r"\leq", "≥": r"\geq", "\N{MICRO SIGN}": r"\mu", "·": r"\cdot"},
    **{"\N{MULTIPLICATION SIGN}": r"\times", "\N{MINUS SIGN}": "-"},
}
_SIGNS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"${command}$" for character, command in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",
    "*": "{*}",
    "…": r"\dots{}",
    "“": r"\textquotedblleft{}",
    "”": r"\textquotedblright{}",
    "\N{LEFT SINGLE QUOTATION MARK}": r"\textquoteleft{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": r"\textquoteright{}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{NO-BREAK SPACE}": "~",
}
_LATIN = re.compile(r"[ -~]|(?![÷ĦħĸĿŀŉŦŧ])[À-ž]")  # what the T1 encoding has
_LIGATURE = re.compile(r"([-',])(?=\1)")
_EMS = {
    **dict.fromkeys(".,:;!'[]ijl", 0.29),
    **dict.fromkeys(" -f", 0.35),
    **dict.fromkeys("()rstI", 0.41),
    **dict.fromkeys("0123456789*†acegoz", 0.52),
    **dict.fromkeys("bdhknpquvxy", 0.58),
    **dict.fromkeys("MWÆŒ…→\N{EM DASH}", 1.06),
    **dict.fromkeys("m%#Δ", 0.86),
}
_OTHER_EMS = 0.8
_CODE_POINT_EMS = 5.6


def escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    return _LIGATURE.sub(r"\1{}", "".join(map(_written, text)))


def paragraph(text: str) -> str:
    """Escape running text, in which a word that is longer than a line must be able to break."""
    words = text.split()
    return " ".join(
        escaped(word) if len(word) <= _LONGEST_WORD else r"\allowbreak{}".join(map(escaped, word))
        for word in words
    )


def width(text: str) -> float:
    """Estimate a width in ems of Computer Modern, which is wider than most text faces."""
    return sum(
        _EMS.get(character, _OTHER_EMS if _is_known(character) else _CODE_POINT_EMS)
        for character in text
    )


def wrapped(text: str, most: float) -> list[str]:
    """Break `text` into lines of at `most` that many ems, within a word only where it must."""
    lines: list[str] = []
    for word in text.split():
        if lines and width(joined := f"{lines[-1]} {word}") <= most:
            lines[-1] = joined
            continue
        lines.append("")
        for character in word:
            if lines[-1] and width(lines[-1] + character) > most:
                lines.append("")
            lines[-1] += character
    return lines


def _is_known(character: str) -> bool:
    return character in _SIGNS or bool(_LATIN.match(character))


def _written(character: str) -> str:
    if _is_known(character):
        return _SIGNS.get(character, character)
    return rf"\unicodetext{{{character}}}{{[U+{ord(character):04X}]}}"
