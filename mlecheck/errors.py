"""The errors that users meet. Each message names the cause and what to do."""

import re
from collections.abc import Iterable
lazy import difflib


class UsageError(ValueError):
    """The call was wrong, so nothing was checked. The command line exits with 2."""


class NoMaximum(ValueError):
    """The likelihood has no maximum on this data."""


def _misspelt(name: str, choices: list[str]) -> str | None:
    """The choice of which `name` is a misspelling or the start. One that only shares a word is another thing."""
    completions = [choice for choice in choices if re.fullmatch(rf"{re.escape(name.lower())}[a-z]+", choice)]
    if len(name) > 2 and len(completions) == 1:
        return completions[0]
    alike = {choice.lower(): choice for choice in choices if abs(len(choice) - len(name)) <= 2}
    nearest = difflib.get_close_matches(name.lower(), alike, n=1, cutoff=0.75 if len(name) < 6 else 0.8)
    return alike[nearest[0]] if nearest else None


def unknown(
    what: str, name: object, choices: Iterable[str], otherwise: str = "", meant: str | None = None
) -> UsageError:
    """The error for a name that is not among `choices`. It suggests `meant`, or else a choice spelt much alike."""
    choices = list(choices)
    meant = meant or _misspelt(str(name), choices)
    hint = f"Did you mean {meant!r}? " if meant else ""
    return UsageError(f"unknown {what} {name!r}. {hint}{otherwise or 'Choose from: ' + ', '.join(choices)}.")
