"""Compare a batch with its recorded baseline."""

from pathlib import Path

import click

from infer.batch.regress import regress_plan
from infer.cli.batches import plan_of_command
from infer.cli.command import result_command
from infer.cli.options import parallel_options
from infer.cli.types import INPUT, OUTPUT
from infer.files import write_files
from infer.output.save import check_output
from infer.output.views.regress import junit
from infer.stats.batch_results import RegressResult


@result_command(plots=False)
@click.argument("config", type=INPUT)
@click.option("--update", is_flag=True, help="Record the results as the new baseline.")
@click.option("--junit", "report", type=OUTPUT, metavar="FILE.xml", help="Write a JUnit report.")
@parallel_options
def command(
    config: str, update: bool, report: Path | None, jobs: int, scheduler: str | None
) -> RegressResult:
    """Run the batch of CONFIG afresh, and show every number that has moved from its baseline.

    The exit status is 1 if one has, or if the baseline, a task or a quantity is missing.
    """
    if report:
        check_output(report, [".xml"])
    plan = plan_of_command(config, *([report] if report else []))
    result = regress_plan(plan, update=update, jobs=jobs, scheduler=scheduler)
    if report:
        write_files({report: junit(result)})
    return result
