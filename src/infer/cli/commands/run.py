"""Run the batch that a YAML file describes."""

import click

from infer.batch.run import run_plan
from infer.cli.batches import plan_of_command
from infer.cli.command import result_command
from infer.cli.options import parallel_options
from infer.cli.types import INPUT
from infer.stats.batch_results import RunResult


@result_command(plots=False)
@click.argument("config", type=INPUT)
@click.option("--force", is_flag=True, help="Repeat the tasks that are up to date, too.")
@parallel_options
def command(config: str, force: bool, jobs: int, scheduler: str | None) -> RunResult:
    """Run the commands that CONFIG lists on its workspaces, and save their results.

    The config is checked in full first. A task whose inputs, options and files are unchanged is
    skipped, so an interrupted run resumes. If a task fails, the others go on and the exit status
    is 1.
    """
    return run_plan(plan_of_command(config), force=force, jobs=jobs, scheduler=scheduler)
