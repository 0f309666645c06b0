"""From results to styled figures, and from figures to the bytes of files."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from infer import progress
from infer.errors import InputError, suggestion
from infer.files import safe_name
from infer.output.canvas import COLOURS, Sketch, label
from infer.output.kinds import module_for
from infer.output.style import EXPERIMENT_STYLES, PlotStyle
from infer.stats.result import Result

HOUSE_STYLE: dict[str, Any] = {
    "font.size": 12,
    "axes.labelsize": 13,
    "axes.titlesize": 13,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 11,
    "xtick.top": True,
    "ytick.right": True,
    **{f"{axis}tick.direction": "in" for axis in "xy"},
    **{f"{axis}tick.major.size": 6 for axis in "xy"},
    **{f"{axis}tick.minor.size": 3 for axis in "xy"},
    **{f"{axis}tick.minor.visible": True for axis in "xy"},
}
FILE_SETTINGS: dict[str, Any] = {
    "savefig.dpi": 150,
    "svg.hashsalt": "infer",
    # Text then has the same size in every format, so that one layout serves them all.
    "text.hinting": "no_hinting",
    # Journals refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    # Names are escaped for matplotlib's own text layout, not for TeX.
    "text.usetex": False,
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "text.parse_math": True,
}
UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
# The experiments' styles assume a canvas of their own size; each figure here sizes its own.
BORROWED_SETTINGS = ("font.", "mathtext.", "xaxis.", "yaxis.", "axes.linewidth", "axes.prop_cycle")


def _experiment_settings(name: str) -> dict[str, Any]:
    if name not in EXPERIMENT_STYLES:
        raise InputError(f"There is no plot style {name!r}.{suggestion(name, EXPERIMENT_STYLES)}")
    with matplotlib.rc_context():
        import mplhep

    settings = {
        key: value
        for key, value in getattr(mplhep.style, name).items()
        if key.startswith(BORROWED_SETTINGS) and key != "font.size"
    }
    # The second family supplies the characters that the experiment's font lacks.
    return {**settings, "font.family": [settings.get("font.family", "sans-serif"), "DejaVu Sans"]}


@contextmanager
def styled(style: PlotStyle) -> Iterator[None]:
    """Matplotlib's settings for a style, for the length of the block."""
    experiment = _experiment_settings(style.style) if style.style else {}
    settings: Any = {**HOUSE_STYLE, **experiment, **FILE_SETTINGS}
    with matplotlib.rc_context(settings):
        yield


class _Numbers(ScalarFormatter):
    """Only the power of ten is set as mathematics, which is slow."""

    def get_offset(self) -> str:
        power = super().get_offset().partition("e")[2].replace("\N{MINUS SIGN}", "-")
        return power and rf"$\times\mathdefault{{10^{{{power}}}}}$"


def _every_axis(figure: Figure) -> list[Axis]:
    return [axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]


def _decorate(figure: Figure, style: PlotStyle) -> None:
    for axis in _every_axis(figure):
        if type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(_Numbers())
    main = figure.axes[0]
    if style.title is not None:
        figure.suptitle(label(style.title))
    if style.ylabel is not None:
        main.set_ylabel(label(style.ylabel))
    if style.xlabel is not None:
        sharing = [axes for axes in figure.axes if main.get_shared_x_axes().joined(main, axes)]
        labelled = [axes for axes in sharing if axes.get_xlabel()]
        (labelled[-1] if labelled else main).set_xlabel(label(style.xlabel))
    if style.experiment or style.conditions:
        # A caption of the plot's own moves up a line, out of their way.
        main.set_title(main.get_title() and main.get_title() + "\n")
    if style.experiment:
        name, _, status = style.experiment.partition(" ")
        slant = "italic" if name == "ATLAS" else "normal"
        bold = main.set_title(label(name), loc="left", fontweight="bold", fontstyle=slant)
        main.annotate(
            label(f" {status}"), (1, 0), xycoords=bold, va="bottom", fontsize=bold.get_fontsize()
        )
    if style.conditions:
        main.set_title(label(style.conditions), loc="right", fontsize="medium")


def _finished(drawn: Figure | Sketch, style: PlotStyle) -> Figure:
    with styled(style):
        figure = drawn if isinstance(drawn, Figure) else drawn()
        _decorate(figure, style)
    return figure


def sketches(results: Result | Mapping[str, Result], style: PlotStyle) -> dict[str, Sketch]:
    """As `figures`, but each is drawn when it is called, which is once at most."""
    kinds = [results.kind] if isinstance(results, Result) else [r.kind for r in results.values()]
    if not kinds:
        raise InputError("An overlay needs at least one result.")
    plots, *others = (module_for("plots", kind) for kind in dict.fromkeys(kinds))
    draw = getattr(plots, "figures" if isinstance(results, Result) else "overlay", None)
    # Kinds that share their overlay, as CLs and Bayesian limits do, can be mixed.
    if not all(draw and getattr(other, "overlay", None) is draw for other in others):
        listed = " and ".join(dict.fromkeys(kinds))
        raise InputError(f"Only results of one kind can be overlaid, not {listed}.")
    if plots and not draw:
        raise InputError(f"Results of kind {kinds[0]!r} cannot be overlaid. Plot one at a time.")
    with styled(style):
        drawn = draw(results) if draw else {}
    if not drawn:
        raise InputError(f"This result of kind {kinds[0]!r} has no plot.")
    return {name: partial(_finished, each, style) for name, each in drawn.items()}


def figures(
    results: Result | Mapping[str, Result], style: PlotStyle | None = None
) -> dict[str, Figure]:
    """A result's figures by name, the main one first; or an overlay of labelled results."""
    return {name: sketch() for name, sketch in sketches(results, style or PlotStyle()).items()}


def laid_out(chosen: Mapping[str, Sketch], style: PlotStyle) -> Iterable[tuple[str, Figure]]:
    """Draw one figure at a time and fix its layout, so that saving neither repeats nor moves it."""
    with progress.task("Figures", len(chosen)) as advance:
        for name, sketch in chosen.items():
            figure = sketch()
            for axis in _every_axis(figure):
                if not axis.get_label_text():
                    # Or all its tick labels would be measured again and again, to place nothing.
                    axis.set_label_coords(0.5, 0.5)
            with styled(style):
                if engine := figure.get_layout_engine():
                    engine.execute(figure)
                figure.set_layout_engine(None)
            yield name, figure
            advance(1)


def figure_bytes(figure: Figure, suffix: str, style: PlotStyle) -> bytes:
    """One figure as the content of a file. The same figure always gives the same bytes."""
    content, form = io.BytesIO(), suffix.lower().removeprefix(".")
    with styled(style):
        figure.savefig(content, format=form, metadata=UNDATED[form])
    return content.getvalue()


def figure_files(
    chosen: Mapping[str, Sketch], paths: Sequence[Path], style: PlotStyle
) -> dict[Path, bytes]:
    """A PDF has a page for each figure. Otherwise the further ones go to STEM-NAME.SUFFIX."""
    books = [path for path in paths if path.suffix.lower() == ".pdf"]
    files: dict[Path, bytes] = {}
    book = io.BytesIO()
    with ExitStack() as stack:
        if books:
            from matplotlib.backends.backend_pdf import PdfPages

            stack.enter_context(styled(style))
            pages = stack.enter_context(PdfPages(book, metadata=UNDATED["pdf"]))
        for number, (name, figure) in enumerate(laid_out(chosen, style)):
            if books:
                pages.savefig(figure)
            for path in dict.fromkeys(path for path in paths if path not in books):
                target = path.with_stem(f"{path.stem}-{safe_name(name)}") if number else path
                # Some disks do not tell upper case from lower.
                while str(target).casefold() in {str(other).casefold() for other in files}:
                    target = target.with_stem(target.stem + "_")
                files[target] = figure_bytes(figure, path.suffix, style)
    return dict.fromkeys(books, book.getvalue()) | files
