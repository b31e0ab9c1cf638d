"""The errors that users meet. Each message names the cause and what to do."""

from collections.abc import Iterable


class UsageError(ValueError):
    """The call was wrong, so nothing was checked. The command line exits with 2."""


class NoMaximum(ValueError):
    """The likelihood has no maximum on this data."""


def unknown(what: str, name: object, choices: Iterable[str], otherwise: str = "") -> UsageError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    import difflib

    choices = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return UsageError(f"unknown {what} {name!r}. {hint}{otherwise or 'Choose from: ' + ', '.join(choices)}.")
