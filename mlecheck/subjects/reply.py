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
    new_branches: int = 0  # Those of the user's own code that no earlier call of this task took.
    # For each function that has such a branch, as FILE:NAME:LINE, the lines that no call of this task has reached.
    unreached: dict[str, list[int]] = field(default_factory=dict)

    @property
    def lost(self) -> bool:
        return self.outcome in ("hung", "died")
