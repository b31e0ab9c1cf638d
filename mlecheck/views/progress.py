"""A progress bar for long runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from mlecheck.views.words import inert


@contextmanager
def progress(total: int) -> Iterator[Callable[[str, float], None]]:
    """Yields `advance(label, amount)`. The bar shows only on a terminal, and leaves nothing behind."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda label, amount: None
        return
    with Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("left  {task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        # A subject that runs in this process has its output captured by others.
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda label, amount: bar.update(task, description=inert(label), advance=amount)
