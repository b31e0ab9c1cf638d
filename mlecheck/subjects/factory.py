"""The subject that a user's arguments name."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from mlecheck.errors import UsageError
from mlecheck.subjects.function import Function
from mlecheck.subjects.subject import Subject
from mlecheck.subjects.worker import Worker
lazy from mlecheck.subjects.command import Command


def make_subject(
    subject: str | Callable[..., Any] | Subject | None = None,
    *,
    command: str | Sequence[str] | None = None,
    accepts: str | Sequence[str] = (),
    in_process: bool = False,
    name: str | None = None,
    python: str | os.PathLike[str] | None = None,
) -> Subject:
    if (subject is None) == (command is None):
        raise UsageError("name one subject: a function, as FILE.py:NAME or MODULE:NAME, or else a command")
    if python is not None and (command is not None or in_process):
        raise UsageError(
            "`python` runs a function in another interpreter, so it cannot go with a command or in-process"
        )
    if command is not None:
        return Command(command, accepts, name)
    if accepts:
        raise UsageError("`accepts` is for a command. A function names its keywords in its signature")
    if isinstance(subject, Subject):
        return subject
    assert subject is not None
    return Function(subject, name) if in_process else Worker(subject, name, python)
