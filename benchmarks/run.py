"""Time infer beside ROOT, NextStat and pyhf, checking every answer; or survey all its commands.

Prints Markdown and saves JSON. Exits with 1 if one of infer's own runs fails or is wrong.
"""

import argparse
import importlib.metadata
import json
import os
import platform
import shlex
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import ours
import survey
import tables
from catalog import load_jobs
from comparison import OURS, OURS_LOADED, Limits, Row, compare
from peers import Library, NextStat, Peer, Root
from places import CACHE
from timing import Run

TOOLS = ["infer", "root", "nextstat", "pyhf", "numpyro"]
Outcome = tuple[str, dict[str, Any], list[Run]]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help="names or globs of jobs or surveyed commands")
    add("--list", action="store_true", help="name the jobs and stop")
    add("--survey", action="store_true", help="time every command of infer, without the peers")
    add("--tools", nargs="+", choices=TOOLS, default=TOOLS, help="who runs (default: all)")
    workspaces = list(survey.SURVEY["workspaces"])
    add("--workspaces", nargs="+", choices=workspaces, default=workspaces, help="for --survey")
    add(
        "--root-prefix",
        metavar="COMMAND",
        default=os.environ.get("ROOT_PREFIX", ""),
        help="runs a command in ROOT's environment, such as 'micromamba run -n root' "
        "(default: $ROOT_PREFIX, or else ROOT is looked for on the PATH)",
    )
    add("--repeats", type=int, default=3, metavar="N", help="best of N for runs under 20 s (3)")
    add("--timeout", type=float, default=120, metavar="S", help="for any one run (120)")
    add("--patience", type=float, default=20, metavar="S", help="for a peer already beaten (20)")
    add("--pyhf-timeout", type=float, default=6, metavar="S", help="for pyhf (6)")
    add("-o", "--output", type=Path, help="the JSON file (default: in benchmarks/cache/)")
    options = parser.parse_args()
    if min(options.repeats, options.timeout, options.patience, options.pyhf_timeout) <= 0:
        parser.error("repeats and times must be positive")
    names = list(survey.SURVEY["commands"]) if options.survey else [j.name for j in load_jobs()]
    for pattern in options.jobs:
        if not any(fnmatch(name, pattern) for name in names):
            parser.error(f"no job matches {pattern!r}; there are: {', '.join(names)}")
    options.jobs = [n for n in names if any(fnmatch(n, glob) for glob in options.jobs or ["*"])]
    return options


def run_comparison(options: argparse.Namespace) -> Outcome:
    known: dict[str, Peer] = {
        "ROOT": Root(shlex.split(options.root_prefix)),
        "NextStat": NextStat(),
        "pyhf": Library("pyhf"),
        "NumPyro": Library("numpyro"),
    }
    versions = {name: p.version() for name, p in known.items() if name.lower() in options.tools}
    peers = {name: known[name] for name, version in versions.items() if version}
    limits = Limits(options.repeats, options.timeout, options.patience, options.pyhf_timeout)
    jobs = load_jobs()
    with_ours = OURS in options.tools
    baselines = [job.baseline for job in jobs if job.name in options.jobs and with_ours]
    rows: dict[str, Row] = {}
    for job in jobs:
        if job.name in options.jobs + baselines:
            print(job.title, file=sys.stderr)
            rows[job.name] = compare(job, peers, limits, rows.get(job.baseline or ""), with_ours)
    found = " ".join(
        f"{name} {version}." if version else f"{name} was not found and is skipped."
        for name, version in versions.items()
    )
    text = f"{found}\n\n{tables.comparison(list(rows.values()), list(peers))}"
    own = [run for row in rows.values() for n, run in row.runs.items() if n in (OURS, OURS_LOADED)]
    return text, {"peers": versions, "jobs": {n: row.record() for n, row in rows.items()}}, own


def run_survey(options: argparse.Namespace) -> Outcome:
    entries = survey.survey(options.jobs, options.workspaces, options.repeats, options.timeout)
    record = {"runs": [entry.record() for entry in entries]}
    return survey.report(entries), record, [entry.run for entry in entries]


def processor() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    models = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.machine())


def main() -> int:
    options = parse()
    if options.list:
        print("\n".join(options.jobs))
        return 0
    CACHE.mkdir(exist_ok=True)
    ours.compile_bytecode()
    setting = (
        f"infer {importlib.metadata.version('hep-infer')}, Python {platform.python_version()}, "
        f"numpy {importlib.metadata.version('numpy')}, on {processor()} ({os.cpu_count()} cores)."
    )
    text, record, own_runs = (run_survey if options.survey else run_comparison)(options)
    print(setting, text, sep="\n\n")
    if "†" in text:
        print(f"\n{tables.DISTURBED}")
    output = options.output or CACHE / ("survey.json" if options.survey else "comparison.json")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps({"format_version": 1, "setting": setting} | record, indent=1))
    print(f"Saved {output}", file=sys.stderr)
    return int(any(run.status in ("failed", "wrong", "incomplete") for run in own_runs))


if __name__ == "__main__":
    sys.exit(main())
