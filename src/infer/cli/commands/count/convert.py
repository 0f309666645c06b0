"""From a p-value to sigmas, or back."""

import click

from infer.cli.command import result_command
from infer.cli.types import REAL
from infer.stats.count.sigmas import ConversionResult, count_convert


@result_command(plots=False)
@click.option("--p", metavar="P", help="A p-value, which may be as small as 1e-5000.")
@click.option("--z", type=REAL, metavar="Z", help="A significance.")
@click.option("--two-sided", is_flag=True, help="Count both tails.")
def command(p: str | None, z: float | None, two_sided: bool) -> ConversionResult:
    """Convert between a p-value and a Gaussian significance, one-sided by default."""
    return count_convert(p=p, z=z, two_sided=two_sided)
