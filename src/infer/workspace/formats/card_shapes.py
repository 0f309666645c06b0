"""The histograms that a datacard's `shapes` lines point to."""

import re
from dataclasses import dataclass

from infer.workspace.formats.card import Card, Line
from infer.workspace.formats.files import Files, Histogram

DATA = "data_obs"


@dataclass
class Shapes:
    card: Card
    files: Files
    mass: float | None

    def line(self, channel: str, process: str) -> Line | None:
        """The line that applies, or None for a plain count."""
        if not self.card.shapes:
            return None
        for key in (channel, process), (channel, "*"), ("*", process), ("*", "*"):
            if line := self.card.shapes.get(key):
                return None if line.words[3] == "FAKE" else line
        return self.card.header["shapes"].refuse(
            f"no 'shapes' line covers process {process!r} in channel {channel!r}."
        )

    def nominal(self, channel: str, process: str) -> Histogram | None:
        line = self.line(channel, process)
        return None if line is None else self._read(line, channel, process, "")

    def has_variation(self, channel: str, process: str, systematic: str) -> bool:
        line = self.line(channel, process)
        if line is None or len(line.words) < 6:
            return False
        return self.files.has(*self._locate(line, channel, process, f"{systematic}Up"), line.place)

    def variation(self, channel: str, process: str, systematic: str) -> Histogram:
        line = self.line(channel, process)
        assert line is not None
        return self._read(line, channel, process, systematic)

    def _read(self, line: Line, channel: str, process: str, systematic: str) -> Histogram:
        file, name = self._locate(line, channel, process, systematic)
        histogram = self.files.histogram(file, name, line.place)
        if len(histogram.shape) > 1:
            line.refuse(f"{name!r} has several dimensions, and Combine takes only a TH1.")
        return histogram

    def _locate(self, line: Line, channel: str, process: str, systematic: str) -> tuple[str, str]:
        # Without its start, the path is looked for as any other machine's is.
        file = line.words[3].removeprefix("$CMSSW_BASE")
        if systematic:
            name = line.word(5, f"the pattern that finds the variation {systematic!r}")
        else:
            name = line.word(4, "the pattern that finds the histograms")
        if ":" in name:
            line.refuse(
                f"{name!r} is in a RooWorkspace or a TTree. Parametric and unbinned shapes "
                "cannot be represented: only histogram templates can."
            )
        if file.lower().endswith((".csv", ".json", ".pkl", ".xlsx", ".h5", ".parquet")):
            line.refuse(f"shapes in a data frame ({file}) are not supported: only TH1 ones are.")
        values = {"CHANNEL": channel, "PROCESS": process, "SYSTEMATIC": systematic}
        if self.mass is not None:
            values["MASS"] = str(self.mass).removesuffix(".0")

        def fill(found: re.Match[str]) -> str:
            if found[1] not in values:
                if found[1] == "MASS":
                    line.refuse("the shapes depend on $MASS. Give its value with --mass.")
                line.refuse(f"the keyword {found[0]} is not supported. Write its value instead.")
            return values[found[1]]

        keyword = re.compile(r"\$(CHANNEL|PROCESS|SYSTEMATIC|MASS|[A-Za-z]\w*)")
        return keyword.sub(fill, file), keyword.sub(fill, name)
