"""The figures of a report's parts, named PART-FIGURE."""

import numpy as np
from matplotlib.figure import Figure

from infer.output.canvas import Sketch
from infer.output.kinds import module_for
from infer.output.plots.yields import distributions, has_distribution, summaries
from infer.stats.diagnostics.common import information_on_signal
from infer.stats.diagnostics.report import ReportResult
from infer.stats.diagnostics.yields import YieldsResult

MOST_CHANNELS = 12
# The pulls show the fit's parameters, and the summary has all that a significance's plot would.
NOT_DRAWN = ("fit", "significance")


def drawn_channels(result: YieldsResult) -> list[str]:
    """Of many channels, those most sensitive to the signal."""

    def sensitivity(name: str) -> float:
        prefit = result.channels[name].prefit
        background = np.array(prefit.background.values)
        return information_on_signal(prefit.total.values - background, background)

    names = [name for name, channel in result.channels.items() if has_distribution(channel)]
    return sorted(names, key=sensitivity, reverse=True)[:MOST_CHANNELS]


def figures(result: ReportResult) -> dict[str, Figure | Sketch]:
    drawn: dict[str, Figure | Sketch] = {}
    for part, own in result.parts.items():
        if isinstance(own, YieldsResult):
            found = summaries(own) | distributions(own, drawn_channels(own))
        elif part not in NOT_DRAWN and (plots := module_for("plots", own.kind)):
            found = plots.figures(own)
        else:
            continue
        for name, figure in found.items():
            drawn[name if name.partition("-")[0] == part else f"{part}-{name}"] = figure
    return drawn
