"""Run a task with one of the peers, and return its answer under infer's JSON keys."""

import hashlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Protocol

import jsonpatch
from places import CACHE, DRIVERS
from timing import SEARCH_PATH, Command, Run, read_driver, run_once


class Peer(Protocol):
    def version(self) -> str | None:
        """None where the tool is not installed."""

    def run(self, task: str, workspace: Path, settings: dict[str, Any], timeout: float) -> Run: ...


def printed_by(command: Command) -> str | None:
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except OSError, subprocess.CalledProcessError:
        return None


class Root:
    """RooStats through PyROOT. `prefix` runs a command in the environment that has ROOT."""

    def __init__(self, prefix: list[str]) -> None:
        self.prefix = prefix

    def version(self) -> str | None:
        return printed_by([*self.prefix, "root-config", "--version"])

    def run(self, task: str, workspace: Path, settings: dict[str, Any], timeout: float) -> Run:
        try:
            converted = self.convert(workspace)
        except subprocess.CalledProcessError as error:
            return Run("failed", f"conversion: {error.stderr.strip()[-160:]}")
        driver = DRIVERS / "with_root.py"
        command: Command = ["python3", driver, task, converted, json.dumps(settings)]
        return run_once(command, read_driver, timeout, self.prefix)

    def convert(self, workspace: Path) -> Path:
        digest = hashlib.sha256(workspace.read_bytes() + str(self.version()).encode()).hexdigest()
        converted = CACHE / f"{workspace.stem}-{digest[:12]}.root"
        if not converted.exists():
            folder = converted.with_suffix("")
            folder.mkdir(parents=True, exist_ok=True)
            steps: list[Command] = [
                [sys.executable, DRIVERS / "to_xml.py", workspace, folder],
                [*self.prefix, "hist2workspace", "top.xml"],
            ]
            for step in steps:
                subprocess.run(step, cwd=folder, check=True, capture_output=True, text=True)
            next(folder.glob("model_combined_*.root")).replace(converted)
            shutil.rmtree(folder)
        return converted


class Library:
    """A Python package, run by its own driver."""

    def __init__(self, package: str) -> None:
        self.package = package

    def version(self) -> str | None:
        try:
            return importlib.metadata.version(self.package)
        except importlib.metadata.PackageNotFoundError:
            return None

    def run(self, task: str, workspace: Path, settings: dict[str, Any], timeout: float) -> Run:
        driver = DRIVERS / f"with_{self.package}.py"
        command: Command = [sys.executable, driver, task, workspace, json.dumps(settings)]
        return run_once(command, read_driver, timeout)


NEXTSTAT_COMMANDS = {
    "limit": "upper-limit --expected --lo {lowest}",
    "test": "hypotest --mu {mu}",
    "fit": "fit",
    "scan": "scan --start 0 --stop {upper} --points {points}",
    "impacts": "viz ranking",
    "toys": "hypotest-toys --mu {mu} --n-toys {toys}",
}


class NextStat:
    program = shutil.which("nextstat", path=SEARCH_PATH) or "nextstat"

    def version(self) -> str | None:
        printed = printed_by([self.program, "--version"])
        return printed and printed.split()[-1]

    def run(self, task: str, workspace: Path, settings: dict[str, Any], timeout: float) -> Run:
        if task == "grid":
            return self.sample_of_grid(workspace, settings["sample"], timeout)
        words = NEXTSTAT_COMMANDS[task].format_map({"lowest": 0} | settings).split()

        def read(output: str, folder: Path) -> dict[str, Any]:
            return {"answer": self.translate(task, json.loads(output))}

        return run_once([self.program, *words, "--threads", "1", "-i", workspace], read, timeout)

    @staticmethod
    def translate(task: str, result: dict[str, Any]) -> dict[str, Any]:
        if task == "limit":
            return {"observed": result["obs_limit"], "expected": result["exp_limits"]}
        if task == "fit":
            values = zip(result["parameter_names"], result["bestfit"], strict=True)
            return {"parameters": {name: {"value": value} for name, value in values}}
        if task == "scan":
            curve = [2 * (point["nll_mu"] - result["nll_hat"]) for point in result["points"]]
            return {"twice_delta_nll": curve}
        if task == "impacts":
            # It shifts by the pre-fit width: the same only where the data constrain nothing.
            rows = zip(result["names"], result["delta_mu_up"], result["delta_mu_down"], strict=True)
            return {
                "impacts": {n: {"postfit_up": up, "postfit_down": down} for n, up, down in rows}
            }
        return result

    def sample_of_grid(self, background: Path, sample: list[str], timeout: float) -> Run:
        """Time a few points, patched beforehand, and scale their time to the whole grid."""
        CACHE.mkdir(exist_ok=True)
        runs = {}
        for point in sample:
            patch = (background.parent / f"patch.{point}.json").read_text()
            spec = jsonpatch.apply_patch(json.loads(background.read_text()), patch)
            patched = CACHE / f"{point}.json"
            patched.write_text(json.dumps(spec))
            # From its default of 0, the search fails at many points.
            runs[point] = self.run("limit", patched, {"lowest": 0.01}, timeout)
            if runs[point].status != "unchecked":
                return runs[point]
        points = len(list(background.parent.glob("patch.*.json")))
        scale = points / len(sample)
        return Run(
            seconds=scale * sum(run.seconds or 0 for run in runs.values()),
            cpu_seconds=scale * sum(run.cpu_seconds or 0 for run in runs.values()),
            megabytes=max(run.megabytes or 0 for run in runs.values()),
            answer={"points": {point: run.answer for point, run in runs.items()}},
        )
