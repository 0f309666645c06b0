"""Compare signal with background only, or two models of the same data."""

from typing import Any

import click

from infer.cli.bayes import bayes_options
from infer.cli.command import result_command
from infer.cli.options import loading_options, patch_options, seed_option, workspace_argument
from infer.cli.types import INPUT, named_value
from infer.errors import InputError
from infer.stats.compare import CompareResult, compare
from infer.stats.load import load


@result_command(plots=False)
@workspace_argument
@click.argument("other", type=INPUT, required=False)
@click.option(
    "--other-patch", "other_patches", type=INPUT, multiple=True, help="A JSON Patch for OTHER."
)
@click.option(
    "--other-fix",
    type=named_value,
    metavar="GLOB[=VALUE]",
    multiple=True,
    help="Hold parameters in OTHER alone. Repeatable.",
)
@click.option(
    "--bayes-factor/--no-bayes-factor", default=True, help="Without it, two fits are all it takes."
)
@bayes_options
@seed_option
@patch_options
@loading_options
def command(
    source: str,
    other: str | None,
    other_patches: tuple[str, ...],
    other_fix: tuple[tuple[str, float | None], ...],
    bayes_factor: bool,
    bayes: dict[str, Any],
    seed: int | None,
    loading: dict[str, Any],
    **patching: Any,
) -> CompareResult:
    """Give the likelihood ratio, AIC, BIC and Bayes factor of WORKSPACE against OTHER.

    With no OTHER, the rival is WORKSPACE with its parameter of interest at 0. Patches apply to
    WORKSPACE alone, and the other options to both. The prior on the parameter of interest ends at
    its bound in the workspace, unless --prior-range says otherwise.
    """
    if other is None and (other_patches or other_fix):
        raise InputError("--other-patch and --other-fix need a second workspace, even if the same.")
    model, rival = load(source, **patching, **loading), None
    if other is not None:
        loading["fix"] = {**loading["fix"], **dict(other_fix)}
        rival = load(other, patches=other_patches, **loading)
    return compare(model, rival, bayes_factor=bayes_factor, seed=seed, **bayes)
