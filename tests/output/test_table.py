import csv
import io
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from infer.output.markup import latex_text, to_csv, to_latex, to_markdown
from infer.output.table import Measured, Number, Table, display
from infer.output.terminal import print_tables

AWKWARD = ["<script>", "$x$", "_a_", "50% & #1", "=1+1", "[bold]x", "a|b", "*b*", "\\input{x}"]
TABLE = Table(
    "Yields",
    ("Sample", "Events", "μ"),
    [("t_bar", Measured(12.3456, 1.234), Measured(1.0, (-0.21, 0.3))), ("Total", 14, None)],
    note="A note.",
    footer_rows=1,
)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        # The Particle Data Group's two examples, and its third rule.
        (Measured(0.827, 0.119), "0.83 ± 0.12"),
        (Measured(0.827, 0.367), "0.8 ± 0.4"),
        (Measured(0.827, 0.0962), "0.83 ± 0.10"),
        (Measured(0.827, 0.5499), "0.8 ± 0.5"),
        (Measured(0.827, 0.3549), "0.83 ± 0.35"),
        (Measured(0.827, 0.355), "0.8 ± 0.4"),
        (Measured(0.827, 0.9496), "0.8 ± 0.9"),
        (Measured(12345.0, 456.0), "12300 ± 500"),
        (Measured(1e-9, (-1e-9, 0.22)), "0.00 -0.00 +0.22"),
        (Measured(1.9e11, 4.4e9), "(1.90 ± 0.04)e+11"),
        (Measured(1.0, 0.2), "1.00 ± 0.20"),
        (Measured(1534.2, 31.7), "1534 ± 32"),
        (Measured(-1e-9, 0.5), "0.0 ± 0.5"),
        (Measured(-0.04, 0.011), "-0.040 ± 0.011"),
        (Measured(2.3e-9, 3e-10), "(2.30 ± 0.30)e-09"),
        (Measured(1.234, (-0.11, 0.22)), "1.23 -0.11 +0.22"),
        (Measured(1.234, (None, 0.22)), "1.23 +0.22"),
        (Measured(0.0, (0.0, 0.22)), "0.00 -0.00 +0.22"),
        (Measured(1.5, None), "1.500"),
        (Measured(1.5, 0.0), "1.500"),
        (2.0, "2.000"),
        (1234.4, "1234"),
        (9999.7, "10000"),
        (2.87e-7, "2.870e-07"),
        (float("nan"), "–"),
        (Number(-0.001, ".2f"), "0.00"),
        (Number(0.001, ".0e", "< "), "< 1e-03"),
        (True, "yes"),
    ],
)
def test_rounding_for_people(cell, text):
    assert display(cell) == text


def test_csv_has_full_precision_and_errors_in_their_own_columns():
    assert to_csv(TABLE).splitlines() == [
        "Sample,Events,Events error,μ,μ down,μ up",
        "t_bar,12.3456,1.234,1.0,-0.21,0.3",
        "Total,14,,,,",
    ]


def test_latex_is_a_booktabs_table():
    assert to_latex(TABLE).splitlines() == [
        "% Yields",
        "% A note.",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"Sample & Events & $\mu$ \\",
        r"\midrule",
        r"t\_bar & $12.3 \pm 1.2$ & $1.00_{-0.21}^{+0.30}$ \\",
        r"\midrule",
        r"Total & $14$ & \textendash{} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@given(st.text("=+-@\t\r\n ,\"'a1"), st.floats(allow_nan=False))
def test_no_text_becomes_a_formula_and_no_number_becomes_text(text, number):
    content = to_csv(Table("", ("name", "value"), [(text, number)]))
    _, (name, value) = csv.reader(io.StringIO(content, newline=""))
    assert not name.lstrip().startswith(tuple("=+-@"))
    assert name in (text, "'" + text)
    assert float(value) == number


@given(st.sampled_from(AWKWARD) | st.text("ab_*`[]()<>|&;$~#\\!", min_size=1))
def test_markdown_shows_a_name_as_it_is(name):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(to_markdown(Table("Title", ("Name",), [(name,)])))
    *_, cell = (token for token in tokens if token.type == "inline")
    assert [(child.type, child.content) for child in cell.children] == [("text", name)]


@given(st.text("ab_$%&#{}^~\\\n"))
def test_latex_has_no_special_character_left(name):
    assert re.fullmatch(r"([abn]|\\[_$%&#{}]|\\text[a-z]+\{\})*", latex_text(name))


def test_the_terminal_shows_names_in_full_and_no_control_characters(capsys):
    names = [*AWKWARD, "long" * 40]
    print_tables([Table("[red]Title", ("Name",), [(name,) for name in [*names, "\x1b[2J"]])])
    shown = capsys.readouterr().out
    assert all(name in shown for name in [*names, "[red]Title"])
    assert "\x1b" not in shown


def test_a_long_table_is_cut_on_the_terminal_but_keeps_its_total(capsys):
    rows = [(f"row{i}",) for i in range(10)]
    print_tables([Table("T", ("Name",), rows, footer_rows=1, screen_rows=2)])
    shown = capsys.readouterr().out
    assert re.findall(r"row\d", shown) == ["row0", "row1", "row9"]
    assert "7 more rows" in shown


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    names = [*AWKWARD, "[0]", "a--b `c` ^~", "−2σ ± Δχ² × 10³ ≤ √λ", "q̃ t̄ μ̂ fb⁻¹", "é\n", "中文 →"]
    rows = [(name, Measured(1e-9, (-1e-10, 2e-10)), Number(0.5, ".0%", "< ")) for name in names]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    body = to_latex(Table("Title\n}", ("Name", "μ", "%"), rows))
    (tmp_path / "table.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
