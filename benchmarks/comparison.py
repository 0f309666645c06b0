"""Run each job with infer and the peers, check the answers, and work out the ratios."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import answers
import ours
from catalog import Job
from peers import Peer
from places import workspace_path
from timing import Run, best_of

OURS = "infer"
OURS_LOADED = "infer, in Python"
LOADED_TARGET = 10


@dataclass(frozen=True)
class Limits:
    repeats: int
    timeout: float
    patience: float
    pyhf_timeout: float


@dataclass
class Row:
    job: Job
    runs: dict[str, Run] = field(default_factory=dict)
    baseline: Row | None = None

    def toys(self, tool: str) -> int | None:
        """The number of toys for each hypothesis."""
        count: int | None = self.job.peers.get(tool, {}).get("toys", self.job.toys)
        return count

    def cost(self, tool: str, loaded: bool = False) -> float | None:
        """Seconds for the job, or for one toy.

        A peer runs few toys, so its start-up is left out there. NextStat, which reports no time of
        its own, loads in milliseconds.
        """
        run, toys = self.runs[tool], self.toys(tool)
        seconds = run.seconds
        if tool != OURS and (loaded or toys) and run.loaded_seconds is not None:
            seconds = run.loaded_seconds
        return seconds / (2 * toys) if seconds and toys else seconds

    def fastest_peer(self, loaded: bool = False) -> str | None:
        correct = [n for n, run in self.runs.items() if n in self.job.peers and run.status == "ok"]
        return min(correct, key=lambda name: self.cost(name, loaded) or 0, default=None)

    def ratio(self, loaded: bool = False) -> float | None:
        """How many times faster we are than the fastest correct peer, or the baseline job."""
        tool = OURS_LOADED if loaded else OURS
        if tool not in self.runs or self.runs[tool].status != "ok":
            return None
        other = None
        if self.baseline and self.baseline.runs[OURS].status == "ok":
            other = self.baseline.cost(OURS)
        elif peer := self.fastest_peer(loaded):
            other = self.cost(peer, loaded)
        own = self.cost(tool, loaded)
        return other / own if other and own else None

    def record(self) -> dict[str, Any]:
        return {
            "title": self.job.title,
            "runs": {n: run.record() | {"toys": self.toys(n)} for n, run in self.runs.items()},
            "fastest_correct_peer": self.fastest_peer(),
            "ratio": self.ratio(),
            "target": self.job.target,
            "loaded_ratio": self.ratio(loaded=True),
        }


def compare(
    job: Job, peers: dict[str, Peer], limits: Limits, baseline: Row | None, with_ours: bool = True
) -> Row:
    row = Row(job, baseline=baseline)
    workspace = workspace_path(job.workspace)
    if not workspace.exists():
        row.runs[OURS] = Run("skipped", f"{workspace} is absent")
        return row
    reference = answers.reference(job)

    if with_ours:
        places = {"workspace": str(workspace), "folder": str(workspace.parent)}
        row.runs[OURS] = ours.command_line(job.command, places, limits.repeats, limits.timeout)
        if job.python:
            row.runs[OURS_LOADED] = ours.in_python(
                job.python, workspace, limits.repeats, limits.timeout
            )
        if baseline:
            # Sharing the work must not change the result at all.
            reference = answers.as_reference(baseline.runs[OURS], job.compare) or reference
        for run in row.runs.values():
            answers.judge(run, reference)

    for name, peer in peers.items():
        if name not in job.peers or not job.task:
            continue
        settings = job.settings | job.peers[name]
        attempt = partial(peer.run, job.task, workspace, settings, time_allowed(row, name, limits))
        run = row.runs[name] = best_of(limits.repeats, attempt)
        asked = [f"points/{point}" for point in settings.get("sample", [])] or job.compare
        answers.judge(
            run, answers.restricted(reference, asked), answers.PEER_TOLERANCE, row.toys(name)
        )

    if not reference:
        tools = {name: run for name, run in row.runs.items() if name != OURS_LOADED}
        toys = {name: count for name in tools if (count := row.toys(name))}
        answers.judge_between(tools, job.compare, toys)
        if OURS_LOADED in row.runs and row.runs[OURS].status == "ok":
            same = answers.as_reference(row.runs[OURS], job.compare)
            answers.judge(row.runs[OURS_LOADED], same, slack=1e-6)
    return row


def time_allowed(row: Row, peer: str, limits: Limits) -> float:
    """A peer is stopped once it can no longer be the fastest, but not before `patience`."""
    if peer == "pyhf":
        return limits.pyhf_timeout
    if peer == "NumPyro":
        return 5 * limits.timeout  # It is its job's only peer, and takes minutes.
    finished = [
        run.seconds
        for name, run in row.runs.items()
        if name in row.job.peers and run.status in ("ok", "unchecked") and run.seconds
    ]
    if not finished or row.job.toys:
        return limits.timeout
    return max(limits.patience, min(finished))
