"""Show a workspace's channels, yields and parameters."""

from typing import Any

from infer.cli.command import result_command
from infer.cli.options import parameter_options, reading_options
from infer.stats.inspect import InspectResult, inspect
from infer.stats.load import build, hidden_channels
from infer.workspace.read import read_analysis


@result_command()
@reading_options
@parameter_options
def command(reading: dict[str, Any], **choices: Any) -> InspectResult:
    """Show a workspace's channels, yields and parameters, without fitting it.

    The signal and the observations may be missing. The plot shows which modifier touches which
    sample.
    """
    blind = hidden_channels(**{name: choices[name] for name in ("asimov", "inject", "blind")})
    return inspect(build(read_analysis(**reading, blind=blind, complete=False), **choices))
