"""The `mlecheck` command. Each file here that has no leading underscore defines one subcommand, `command`.

A subcommand imports the engine inside its function, so that `--help` is instant.
"""

import importlib
import pkgutil
from typing import Any

import click

from mlecheck.errors import NoMaximum, UsageError


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UsageError, NoMaximum) as error:
            raise _Refusal(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mlecheck")
def main() -> None:
    """Does this code return the maximum-likelihood estimate, and if not, on which data and why?

    Exit 0: it conforms. Exit 1: it does not. Exit 2: the call was wrong, or nothing could be checked.
    """
