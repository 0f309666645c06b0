"""A command that returns a result: its output options, and what becomes of the result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

import click
import msgspec

from infer.cli.messages import report
from infer.cli.options import Callback, stack
from infer.cli.types import OUTPUT, InputPath
from infer.files import check_not_among
from infer.output.save import DATA_SUFFIXES, WHOLE_SUFFIXES, check_output, save, tables
from infer.output.serial import to_json
from infer.output.style import EXPERIMENT_STYLES, PLOT_SUFFIXES, PlotStyle
from infer.stats.result import Result

plot_options = stack(
    click.option(
        "--plot",
        "plots",
        type=OUTPUT,
        metavar="FILE",
        multiple=True,
        help=f"Draw the result: {' '.join(PLOT_SUFFIXES)}. Repeatable.",
    ),
    click.option("--figure", metavar="GLOB", help="Draw only these of the result's figures."),
    click.option("--title", help="The plot's title. In all labels, $...$ is mathematics."),
    click.option("--xlabel", help="The label of the horizontal axis."),
    click.option("--ylabel", help="The label of the vertical axis."),
    click.option("--experiment", help="A label such as 'ATLAS Internal'."),
    click.option("--conditions", help="A label such as '13 TeV, 139 fb$^{-1}$'."),
    click.option(
        "--style",
        type=click.Choice(EXPERIMENT_STYLES, case_sensitive=False),
        metavar="NAME",
        help=f"An experiment's look: {', '.join(EXPERIMENT_STYLES)}.",
    ),
)


class Destination(msgspec.Struct, frozen=True, kw_only=True):
    """Where a result goes."""

    as_json: bool = False
    outputs: Sequence[Path] = ()
    table: str | None = None
    plots: Sequence[Path] = ()
    figure: str | None = None
    parts_folder: Path | None = None
    """For a report's figures and tables."""
    style: PlotStyle = PlotStyle()

    @classmethod
    def take(cls, values: dict[str, Any]) -> Destination:
        """Remove the output options from a command's values."""
        style = PlotStyle(**{name: values.pop(name, None) for name in PlotStyle.__struct_fields__})
        given = {name: values.pop(name) for name in cls.__struct_fields__ if name in values}
        return cls(**given, style=style)

    def check(self, inputs: Sequence[str], suffixes: Sequence[str] = DATA_SUFFIXES) -> None:
        for path in self.outputs:
            check_output(path, suffixes)
        for path in self.plots:
            check_output(path, PLOT_SUFFIXES)
        if self.parts_folder:
            check_output(self.parts_folder / "results" / "fit.json", WHOLE_SUFFIXES)
        check_not_among([*self.outputs, *self.plots], inputs)

    def write(self, result: Result) -> list[Path]:
        # In turn, so that a table or figure that is not there does not lose the whole result.
        whole = [path for path in self.outputs if path.suffix.lower() in WHOLE_SUFFIXES]
        parts = [path for path in self.outputs if path not in whole]
        written = save(result, *whole) + save(result, *parts, style=self.style, table=self.table)
        written += save(result, *self.plots, style=self.style, figure=self.figure)
        if self.parts_folder:
            from infer.output.report_folder import save_parts

            written += save_parts(cast(Any, result), self.parts_folder, style=self.style)
        return written

    def show(self, result: Result) -> None:
        if self.as_json:
            click.echo(to_json(result), nl=False)
        else:
            from infer.output.terminal import print_tables

            print_tables(tables(result, self.table))


def input_files(command: click.Command, values: Mapping[str, Any]) -> Iterator[str]:
    """The files that a command's values name as inputs, with globs expanded."""
    import glob

    for parameter in command.params:
        if isinstance(parameter.type, InputPath) and (given := values.get(parameter.name or "")):
            for name in [given] if isinstance(given, str) else given:
                is_glob = glob.escape(name) != name and not Path(name).exists()
                matches = glob.glob(name, recursive=True) if is_glob else []  # noqa: PTH207
                yield from sorted(matches) or [name]


class ResultCommand(click.Command):
    suffixes: Sequence[str] = DATA_SUFFIXES

    def prepare(self, context: click.Context) -> tuple[dict[str, Any], Destination]:
        """Split the parsed options into the callback's and the checked destination."""
        values = dict(context.params)
        destination = Destination.take(values)
        if destination.outputs or destination.plots or destination.parts_folder:
            destination.check(list(input_files(self, values)), self.suffixes)
        return values, destination

    def compute(self, context: click.Context, values: Mapping[str, Any]) -> Result:
        assert self.callback is not None
        result: Result = context.invoke(self.callback, **values)
        return result

    def invoke(self, ctx: click.Context) -> None:
        values, destination = self.prepare(ctx)
        result = self.compute(ctx, values)
        # Files, then tables, then warnings; a full disk or a closed pipe stops none of the others.
        with ExitStack() as afterwards:
            for warning in reversed(result.warnings):
                afterwards.callback(report, "Warning", warning)
            afterwards.callback(destination.show, result)
            destination.write(result)
        # A result that reports a failure, such as a check's, has this property.
        ctx.exit(getattr(result, "exit_status", 0))


def result_command(
    *, plots: bool = True, suffixes: Sequence[str] = (), negative_numbers: bool = False
) -> Callable[[Callback], ResultCommand]:
    """Make a command of a function that returns a result, adding the output options.

    `suffixes` are those of the view's DOCUMENTS. With `negative_numbers`, an argument may be -1.5.
    """
    all_suffixes = (*suffixes, *DATA_SUFFIXES)
    output_options = stack(
        click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
        click.option(
            "-o",
            "--output",
            "outputs",
            type=OUTPUT,
            metavar="FILE",
            multiple=True,
            help=f"Save the result: {' '.join(all_suffixes)}. Repeatable.",
        ),
        click.option("--table", metavar="GLOB", help="Keep only the tables with such a title."),
    )

    def decorate(callback: Callback) -> ResultCommand:
        settings = {"ignore_unknown_options": negative_numbers}
        command = click.command(cls=ResultCommand, context_settings=settings)(callback)
        command.suffixes = all_suffixes
        for options in (output_options, plot_options) if plots else (output_options,):
            # On a finished command, click appends options in the order applied.
            first = len(command.params)
            options(command)
            command.params[first:] = reversed(command.params[first:])
        return command

    return decorate
