"""A report as one page that needs nothing else."""

from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import msgspec

from infer.output.drawing import figure_bytes, laid_out, sketches
from infer.output.html import cell_html, figure_html, table_html, text
from infer.output.plots.report import drawn_channels
from infer.output.plots.yields import has_distribution
from infer.output.save import tables
from infer.output.style import PlotStyle
from infer.output.table import Table
from infer.output.views.report import headlines
from infer.stats.diagnostics.report import ReportResult
from infer.stats.diagnostics.yields import YieldsResult
from infer.stats.result import Result
from infer.workspace.faults import counted, some

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
SHOWN_PARAMETERS = 10


class _Section(NamedTuple):
    title: str
    figures: tuple[str, ...]
    """The starts of their names."""
    tables: Sequence[Table]
    large: bool = False
    """Whether the figures need the whole width of a printed page."""
    note: str = ""


def _tables_of(part: Result | None) -> list[Table]:
    return tables(part) if part else []


def _sections(result: ReportResult) -> list[_Section]:
    parameters, *_, status = tables(result.fit)
    parameters = msgspec.structs.replace(parameters, screen_rows=SHOWN_PARAMETERS)
    pulls = _tables_of(result.pulls)
    intervals = [table for table in _tables_of(result.scan) if table.title.startswith("Interval")]
    tests = [*_tables_of(result.limit), *_tables_of(result.significance)]
    return [
        _Section("Fit", (), [status, parameters]),
        _Section("Scan", ("scan",), intervals),
        _Section("Limit and significance", ("limit",), tests),
        _Section("Goodness of fit", ("gof",), _tables_of(result.gof)),
        _Section("Ranking", ("impacts",), _tables_of(result.impacts), large=True),
        _Section("Pulls", ("pulls-factors", *(f"pulls-{d}" for d in "123456789")), pulls[:2]),
        _Section("Correlations", ("pulls-correlations",), pulls[2:], large=True),
        _Section("Yields", ("yields",), _tables_of(result.yields), *_yield_layout(result.yields)),
    ]


def _yield_layout(result: YieldsResult | None) -> tuple[bool, str]:
    if result is None:
        return False, ""
    drawn = len(drawn_channels(result))
    every = sum(map(has_distribution, result.channels.values()))
    note = (
        f"The {drawn} most sensitive of {every} distributions are drawn. "
        "infer yields, or the report's --folder, gives them all."
    )
    return len(result.channels) > 20, note if drawn < every else ""


def _list(sentences: Iterable[str]) -> str:
    return f'<ul class="warnings">{"".join(f"<li>{text(s)}</li>" for s in sentences)}</ul>'


def _summary(result: ReportResult) -> list[str]:
    parts = []
    if result.blinded:
        where = "any channel" if len(result.blinded) == result.channels else some(result.blinded)
        injected = result.provenance.options.get("inject")
        signal = f" with {result.fit.poi} = {injected:g}" if result.fit.poi else ""
        sentence = (
            f"No data were read in {where}. Fits use the model's prediction there{signal}"
            + (", and the expected limit is that without signal." if result.limit else ".")
        )
        parts.append(f'<p class="banner"><b>Blind.</b> {text(sentence)}</p>')
    cards = (f"<div><dt>{text(n)}</dt><dd>{cell_html(v)}</dd></div>" for n, v in headlines(result))
    return [*parts, f'<dl class="cards">{"".join(cards)}</dl>']


def _warnings(result: ReportResult) -> list[str]:
    parts = [_list(result.warnings) if result.warnings else "<p>The fits gave none.</p>"]
    if result.findings:
        parts += ["<h3>Doubtful in the workspace</h3>", _list(result.findings)]
    return parts


def _provenance(result: ReportResult) -> list[str]:
    made = result.provenance
    options = {name: value for name, value in made.options.items() if value not in (None, {})}
    rows = [
        *(("Input", name, f"SHA-256 {digest}") for name, digest in made.inputs.items()),
        *(("Option", name, msgspec.json.encode(v).decode()) for name, v in options.items()),
        *([("Option", "seed", str(made.seed))] if made.seed is not None else []),
        *(("Version", name, version) for name, version in made.versions.items()),
    ]
    return [table_html(Table("Inputs, options and versions", ("Kind", "Name", "Value"), rows))]


def page(result: ReportResult, style: PlotStyle) -> str:
    """The page has no script and fetches nothing. The same result gives the same bytes."""
    # A title heads the page, and would only repeat on every figure.
    title, style = (
        style.title or Path(result.source).name,
        msgspec.structs.replace(style, title=None),
    )
    images = {
        name: figure_html(figure_bytes(figure, ".svg", style), name, figure.get_figwidth())
        for name, figure in laid_out(sketches(result, style), style)
    }

    content = {"Summary": _summary(result), "Warnings": _warnings(result)}
    for section in _sections(result):
        own = [image for name, image in images.items() if name.startswith(section.figures)]
        if own or section.tables:
            content[section.title] = [
                f'<div class="figures{" large" * section.large}">{"".join(own)}</div>' * bool(own),
                f'<p class="note">{text(section.note)}</p>' * bool(section.note),
                *map(table_html, section.tables),
            ]
    content["Provenance"] = _provenance(result)

    sizes = (
        (result.channels, "channel"),
        (result.bins, "bin"),
        (len(result.fit.parameters), "parameter"),
    )
    size = ", ".join(counted(*pair) for pair in sizes)
    anchors = {name: name.split()[0].lower() for name in content}
    css = resources.files("infer.output").joinpath("report_page.css").read_text("utf-8")
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f"<title>{text(title)}</title>\n<style>\n{css}</style>\n</head>\n<body>",
        f"<h1>{text(title)}</h1>",
        f'<p class="note">Measurement {text(result.measurement)}: {size}.</p>',
        "<nav>" + "".join(f'<a href="#{to}">{name}</a>' for name, to in anchors.items()) + "</nav>",
        *(
            f'<section id="{anchors[name]}"><h2>{name}</h2>\n' + "\n".join(parts) + "\n</section>"
            for name, parts in content.items()
        ),
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)
