"""What the commands that run subjects share."""

import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

lazy from mlecheck.api import Interrupted
lazy from mlecheck.views import terminal
lazy from mlecheck.views.report import NotSaved, Report
lazy from mlecheck.views.words import inert

Command = Callable[..., None]


def options(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


outputs = options(
    click.option("--html", metavar="PATH", help="Write the HTML report here."),
    click.option("--json", metavar="PATH", help="Write the JSON record here."),
)
judging = options(
    click.option("--effort", type=click.Choice(["quick", "normal", "thorough"]), help="[default: normal]"),
    click.option("--budget", metavar="TIME", help="Search for this long, such as 90s or 10m."),
    click.option("-x", "--exitfirst", is_flag=True, help="Stop at the first failure."),
    click.option("--regimes", metavar="A,B", help="Run only these regimes."),
    click.option("--checks", metavar="A,B", help="Run only these checks."),
    click.option("--tolerance", type=float, metavar="NATS", help="The gap that fails at small N.  [default: 0.01]"),
    click.option("--strict", is_flag=True, help="Fail on a tenth of the tolerance, which otherwise warns."),
    click.option("--known", metavar="FILE.toml", help="Known failures, each with its reason."),
)
write_known = click.option("--write-known", metavar="FILE.toml", help="Add this run's failures to the known ones.")
timeout = click.option("--timeout", type=float, metavar="SECONDS", help="The limit on one call.  [default: 60]")
python = click.option("--python", metavar="PATH", help="Run the subject in this Python, which needs only NumPy.")
calling = options(
    timeout,
    python,
    click.option("--in-process", is_flag=True, help="Call the subject in this process, for a debugger."),
)


def finish(run: Callable[[], Report]) -> NoReturn:
    """Run, show the report, and exit with its code. Being told to stop is treated as Ctrl-C is."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        report = run()
    except Interrupted as stop:
        report = stop.report
    except NotSaved as error:
        terminal.show(error.report.record, error.report.saved)
        raise
    record = report.record
    terminal.show(record, report.saved)
    if record.exit_code == 2 and not record.partial:
        causes = [r.reason for status in ("error", "skip") for r in record.results if r.status == status and r.reason]
        nameable = causes and (record.broke or len(set(causes)) == 1)
        cause = inert(causes[0].strip().splitlines()[-1]) if nameable else "see above"
        click.echo(f"Error: {'the run broke' if record.broke else 'nothing could be judged'}: {cause}", err=True)
    sys.exit(130 if record.partial else record.exit_code)
