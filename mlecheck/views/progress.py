"""A progress bar for long runs."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from mlecheck.views.words import inert


@contextmanager
def progress(total: int, seconds: float | None = None) -> Iterator[Callable[[str, float], None]]:
    """Yields `advance(label, amount)`. The bar shows only on a terminal, and leaves nothing behind.

    In a run that lasts so many `seconds`, it follows the clock.
    """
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
        task, began = bar.add_task("", total=seconds or total), time.monotonic()
        if seconds:
            yield lambda label, amount: bar.update(task, description=inert(label), completed=time.monotonic() - began)
        else:
            yield lambda label, amount: bar.update(task, description=inert(label), advance=amount)
