"""The `mlecheck` command. Each file here that has no leading underscore defines one subcommand, `command`.

A subcommand imports the engine lazily, so that `--help` is instant.
"""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn
lazy import traceback

import click

from mlecheck.errors import NoMaximum, UsageError
lazy from mlecheck.views.words import inert


def _refuse(cause: str) -> NoReturn:
    """Name the cause and exit with 2, even if neither stream can be written."""
    with suppress(OSError):
        click.echo(f"Error: {inert(cause)}", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again at exit, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(2)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Exit 1 means that the subject is wrong, so no trouble of our own may end in it."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except click.ClickException, click.exceptions.Exit:
        raise
    except KeyboardInterrupt:
        sys.exit(130)
    except (UsageError, NoMaximum) as error:
        _refuse(str(error))
    except BrokenPipeError:
        _refuse("cannot write the output: its pipe was closed")
    except OSError as error:
        _refuse(f"cannot use {error.filename or 'the input or output'}: {error.strerror or error}")
    except RecursionError:
        _refuse("the input is nested too deeply")
    except MemoryError:
        _refuse("there is not enough memory")
    except Exception:
        _refuse(f"mlecheck broke, through no fault of the subject:\n{traceback.format_exc()}")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes():  # --help and --version print from here.
            return super().parse_args(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mlecheck")
def main() -> None:
    """Does this code return the maximum-likelihood estimate, and if not, on which data and why?

    Exit 0: it conforms. Exit 1: it does not. Exit 2: the call was wrong, or nothing could be checked.
    """
