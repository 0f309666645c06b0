"""The results as Markdown."""

from comparison import LOADED_TARGET, OURS, OURS_LOADED, Row
from timing import Run

DISTURBED = (
    "† The wall time is well above the CPU time, so the machine was probably busy. "
    "Repeat the run before quoting it."
)


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds * 1e6:.1f} µs"


def cell(run: Run | None, seconds: float | None) -> str:
    if run is None:
        return ""
    if run.status == "stopped":
        return f"stopped at {duration(run.seconds or 0)}"
    if run.status in ("failed", "skipped") or seconds is None:
        return run.status
    measured = f"{duration(seconds)}, {run.megabytes:.0f} MB"
    if run.disturbed:
        measured += " †"
    return measured if run.status == "ok" else f"{run.status} ({measured})"


def verdict(ratio: float | None, target: float | None) -> list[str]:
    """The cells for a ratio and its target."""
    shown = "" if ratio is None else f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.1f}x"
    if target is None:
        return [shown, ""]
    outcome = "no ratio" if ratio is None else "met" if ratio >= target else "**missed**"
    return [shown, f"{target:g}x: {outcome}"]


def tool_cell(row: Row, tool: str, loaded: bool = False) -> str:
    run = row.runs.get(tool)
    text = cell(run, row.cost(tool, loaded) if run else None)
    if run and run.status == "ok" and (sample := row.job.peers.get(tool, {}).get("sample")):
        text += f" (scaled from {len(sample)} points)"
    return text


def whole_process(rows: list[Row], peers: list[str]) -> str:
    lines = []
    for row in rows:
        ratio, target = verdict(row.ratio(), row.job.target)
        if ratio and (against := row.fastest_peer()):
            ratio += f" {against}"
        run, most = row.runs.get(OURS), row.job.max_megabytes
        if most and run and run.status == "ok":
            target += f"; {most:g} MB: {'met' if (run.megabytes or 0) < most else '**missed**'}"
        lines.append([row.job.title, *(tool_cell(row, t) for t in (OURS, *peers)), ratio, target])
    return markdown(["Job", OURS, *peers, "Ratio", "Target"], lines)


def model_loaded(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        peer = row.fastest_peer(loaded=True)
        if peer or OURS_LOADED in row.runs:
            theirs = f"{peer}: {duration(row.cost(peer, loaded=True) or 0)}" if peer else ""
            ratio = verdict(row.ratio(loaded=True), LOADED_TARGET if row.job.target else None)
            lines.append([row.job.title, tool_cell(row, OURS_LOADED, loaded=True), theirs, *ratio])
    return markdown(["Job", OURS, "Fastest correct peer", "Ratio", "Target"], lines)


def note(subject: str, run: Run) -> str:
    return f"- {subject}: {run.status}, `{run.detail.replace('`', '')}`"


def comparison(rows: list[Row], peers: list[str]) -> str:
    sections = [
        "## Whole process",
        "Wall time and peak memory on one thread. A ratio is to the fastest peer whose answer is "
        "right. Per toy, the peers' start-up is left out and infer's is not.",
        whole_process(rows, peers),
        "## In process, with the model loaded",
        model_loaded(rows),
    ]
    if remarks := [
        note(f"{row.job.title}; {tool}", run)
        for row in rows
        for tool, run in row.runs.items()
        if run.detail
    ]:
        sections += ["## Runs that do not count", "\n".join(remarks)]
    return "\n\n".join(sections)
