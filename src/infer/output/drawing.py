"""From results to styled figures, and from figures to the bytes of files."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from infer.errors import InputError, suggestion
from infer.files import safe_name
from infer.output.canvas import COLOURS, label
from infer.output.kinds import module_for
from infer.output.style import EXPERIMENT_STYLES, PlotStyle
from infer.stats.result import Result

HOUSE_STYLE: dict[str, Any] = {
    "font.size": 12,
    "axes.labelsize": 13,
    "axes.titlesize": 13,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.use_mathtext": True,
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
    # Journals refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    # Names are escaped for matplotlib's own text layout, not for TeX.
    "text.usetex": False,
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


def _decorate(figure: Figure, style: PlotStyle) -> None:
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


def figures(
    results: Result | Mapping[str, Result], style: PlotStyle | None = None
) -> dict[str, Figure]:
    """A result's figures by name, the main one first; or an overlay of labelled results."""
    style = style or PlotStyle()
    kinds = [results.kind] if isinstance(results, Result) else [r.kind for r in results.values()]
    if len(set(kinds)) != 1:
        raise InputError(f"Only results of one kind can be overlaid, not {' and '.join(kinds)}.")
    plots = module_for("plots", kinds[0])
    draw = getattr(plots, "figures" if isinstance(results, Result) else "overlay", None)
    if plots and not draw:
        raise InputError(f"Results of kind {kinds[0]!r} cannot be overlaid. Plot one at a time.")
    with styled(style):
        drawn: dict[str, Figure] = draw(results) if draw else {}
        for figure in drawn.values():
            _decorate(figure, style)
    if not drawn:
        raise InputError(f"This result of kind {kinds[0]!r} has no plot.")
    return drawn


def figure_bytes(figure: Figure, suffix: str, style: PlotStyle) -> bytes:
    """One figure as the content of a file. The same figure always gives the same bytes."""
    content, form = io.BytesIO(), suffix.lower().removeprefix(".")
    with styled(style):
        figure.savefig(content, format=form, metadata=UNDATED[form])
    return content.getvalue()


def figure_files(drawn: Mapping[str, Figure], path: Path, style: PlotStyle) -> dict[Path, bytes]:
    """A PDF has a page for each figure. Otherwise the further ones go to STEM-NAME.SUFFIX."""
    if path.suffix.lower() == ".pdf":
        from matplotlib.backends.backend_pdf import PdfPages

        content = io.BytesIO()
        with styled(style), PdfPages(content, metadata=UNDATED["pdf"]) as pages:
            for figure in drawn.values():
                pages.savefig(figure)
        return {path: content.getvalue()}
    files: dict[Path, bytes] = {}
    for name, figure in drawn.items():
        target = path.with_stem(f"{path.stem}-{safe_name(name)}") if files else path
        while target in files:
            target = target.with_stem(target.stem + "_")
        files[target] = figure_bytes(figure, path.suffix, style)
    return files
