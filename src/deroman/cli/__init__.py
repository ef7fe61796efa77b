"""The command line. A command's module imports its machinery only when it runs."""

import atexit
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from deroman.models.errors import DeromanError
from deroman.normalize import progress

COMMANDS = (
    "convert",
    "run",
    "explain",
    "romanize",
    "evaluate",
    "train",
    "queries",
    "crawl",
    "schedule",
    "status",
    "export",
    "correct",
    "report",
    "forget",
)


class Commands(click.Group):
    """Finds each command in the module of its name, and turns users' errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Imports make many objects and no garbage, so collecting them early or at exit only costs.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                # A pipe or a file gets UTF-8. A terminal gets escapes for what it cannot show.
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        try:
            with progress.shown():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends these quietly
        except (DeromanError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="deroman")
def main() -> None:
    """Turn romanized Russian and Arabizi back into native script.

    \b
    Example:
      echo "4to mowet bit' ly4we" | deroman convert
    """
