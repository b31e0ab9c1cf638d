"""What comes back from a subject. This file also runs in the worker, on Python 3.9."""

from dataclasses import dataclass, field
from typing import Any, Literal


class Unusable(Exception):
    """The subject cannot be loaded or called. Users meet the message as a `UsageError`."""


@dataclass
class Reply:
    """What came of one call.

    `refused` is a ValueError or RuntimeError, and `mistyped` a TypeError. `value` is a dict for a mapping or
    an object's attributes, a tuple for a tuple, and otherwise one number or array; what is not numeric is
    its `repr`.
    """

    outcome: Literal["answered", "refused", "mistyped", "raised", "hung", "died"]
    value: Any = None
    message: str = ""  # For any outcome but an answer. It follows "the subject".
    warnings: list[str] = field(default_factory=list)
    output: str = ""
    changed: list[str] = field(default_factory=list)  # The arguments that the call altered.
    out_of_memory: bool = False
    reached: list[int] = field(default_factory=list)  # A label for each line and branch of the user's own code.
    # For each function in which it came to a new line, as FILE:NAME:LINE, the lines that this task has not reached.
    unreached: dict[str, list[int]] = field(default_factory=dict)

    @property
    def lost(self) -> bool:
        return self.outcome in ("hung", "died")
