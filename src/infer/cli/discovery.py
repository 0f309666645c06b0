"""Finds commands by file name, and imports only the one that runs.

`commands/NAME.py` defines `command`, and the first line of its docstring is the summary in
`infer --help`. A folder `commands/NAME/` is a group of such files.
"""

import importlib
from pathlib import Path
from typing import Any

import click

import infer
from infer.errors import suggestion


class CommandFolder(click.Group):
    def __init__(self, package: str, **settings: Any) -> None:
        module = importlib.import_module(package)
        super().__init__(package.rpartition(".")[2], help=module.__doc__, **settings)
        self._package = package
        self._sources = {
            path.stem.replace("_", "-"): path if path.suffix else path / "__init__.py"
            for path in Path(module.__path__[0]).iterdir()
            if path.name[0].isalpha() and path.suffix in ("", ".py")
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._sources)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self._sources:
            ctx.fail(f"There is no command {cmd_name!r}.{suggestion(cmd_name, self._sources)}")
        name = f"{self._package}.{cmd_name.replace('-', '_')}"
        module = importlib.import_module(name)
        command = module.command if hasattr(module, "command") else CommandFolder(name)
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        import ast

        def summary(name: str) -> str:
            text = ast.get_docstring(ast.parse(self._sources[name].read_bytes())) or ""
            return text.partition("\n")[0]

        with formatter.section("Commands"):
            formatter.write_dl([(name, summary(name)) for name in self.list_commands(ctx)])


def root() -> click.Group:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    group = CommandFolder("infer.cli.commands", context_settings=settings)
    return click.version_option(infer.__version__, prog_name="infer")(group)
