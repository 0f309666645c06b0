"""Tables as CSV, Markdown and LaTeX. Whatever a name holds, it stays text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from infer.output.table import ABSENT, Cell, Measured, Number, Table, display, one_line

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

LATEX_SPECIALS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    # Braces keep a row that starts with one of these from being read as an argument of \\.
    **{char: f"{{{char}}}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    ABSENT: r"\textendash{}",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{COMBINING TILDE}": r"\textasciitilde{}",
    "\N{COMBINING CIRCUMFLEX ACCENT}": r"\textasciicircum{}",
    "\N{COMBINING MACRON}": r"\textasciimacron{}",
    "\N{SCRIPT SMALL L}": r"$\ell$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "≈": r"$\approx$",
    "→": r"$\to$",
    "\N{EM DASH}": r"\textemdash{}",
    "√": r"$\surd$",
    "∞": r"$\infty$",
}
LATEX_GREEK = re.compile(
    "GREEK (?:SMALL LETTER (?!OMICRON|FINAL)|CAPITAL LETTER "
    "(?=GAMMA|DELTA|THETA|LAMDA|XI|PI|SIGMA|UPSILON|PHI|PSI|OMEGA))([A-Z]+)"
)


def _csv_field(cell: Cell) -> str:
    if isinstance(cell, Number):
        return "" if cell.value is None else cell.prefix + _csv_field(cell.value)
    if isinstance(cell, str):
        # A spreadsheet would run these as formulas.
        is_formula = cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith(FORMULA_STARTS)
        return "'" + cell if is_formula else cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell))
    return "" if cell is None else str(cell)


def _csv_columns(name: str, cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    """One column of a table as columns of plain values, each with its header."""
    errors = [cell.error if isinstance(cell, Measured) else None for cell in cells]
    yield [name, *(cell.value if isinstance(cell, Measured) else cell for cell in cells)]
    if any(isinstance(error, float | int) for error in errors):
        yield [f"{name} error", *(e if isinstance(e, float | int) else None for e in errors)]
    if any(isinstance(error, tuple | list) for error in errors):
        for side, label in enumerate(("down", "up")):
            shifts = (e[side] if isinstance(e, tuple | list) else None for e in errors)
            yield [f"{name} {label}", *shifts]


def to_csv(table: Table) -> str:
    """Full precision, with errors in columns of their own."""
    columns = [
        column
        for index, name in enumerate(table.columns)
        for column in _csv_columns(name, [row[index] for row in table.rows])
    ]
    text = io.StringIO()
    rows = (map(_csv_field, row) for row in zip(*columns, strict=True))
    csv.writer(text).writerows(rows)
    return text.getvalue()


def markdown_text(text: str) -> str:
    # An underscore between letters or digits has no meaning in Markdown.
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def to_markdown(table: Table) -> str:
    def line(cells: Sequence[Cell]) -> str:
        return "| " + " | ".join(markdown_text(display(cell)) for cell in cells) + " |"

    rule = "|".join("---:" if table.is_numeric(i) else "---" for i in range(len(table.columns)))
    lines = [f"### {markdown_text(table.title)}", "", line(table.columns), f"|{rule}|"]
    lines += map(line, table.rows)
    if table.note:
        lines += ["", markdown_text(table.note)]
    return "\n".join(lines) + "\n"


def _latex_character(char: str) -> str:
    if char in LATEX_SPECIALS:
        return LATEX_SPECIALS[char]
    if char.isascii():
        return char
    if greek := LATEX_GREEK.fullmatch(unicodedata.name(char, "")):
        name = greek[1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.lower() if char.islower() else name.title()}$"
    form, _, code = unicodedata.decomposition(char).partition(" ")
    if form in ("<super>", "<sub>") and " " not in code:
        return f"\\text{form[1:-1]}script{{{_latex_character(chr(int(code, 16)))}}}"
    # pdfLaTeX stops at a character that it has no glyph for, so it gets the code instead.
    # XeLaTeX and LuaLaTeX, which define \Uchar, get the character.
    if (char.isalpha() and char <= "\xff" and char not in "ÐðÞþ") or char in "±°·":
        return char
    fallback = f"U+{ord(char):04X}"
    return rf"\ifdefined\Uchar {char}\else {fallback}\fi{{}}"


def latex_text(text: str) -> str:
    # Two hyphens would be set as one dash.
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, one_line(text))))


def _latex_cell(cell: Cell) -> str:
    text = display(cell, latex=True)
    return latex_text(text) if isinstance(cell, str) or text == ABSENT else text


def to_latex(table: Table) -> str:
    """A booktabs tabular to \\input, with the title and note as comments."""

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    alignment = "".join("r" if table.is_numeric(i) else "l" for i in range(len(table.columns)))
    body = [line(row) for row in table.rows]
    if table.footer_rows:
        body.insert(-table.footer_rows, r"\midrule")
    lines = [f"% {one_line(comment)}" for comment in (table.title, table.note) if comment]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.columns), r"\midrule"]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{tabular}"]) + "\n"
