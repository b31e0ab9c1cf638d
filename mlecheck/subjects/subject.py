"""What the engine needs of any code under test."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(slots=True)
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

    @property
    def lost(self) -> bool:
        return self.outcome in ("hung", "died")


class Subject(ABC):
    """Code under test. It starts when first needed and again after `close`, and pickles while closed."""

    name: str
    source: dict[str, Any]  # The keywords of `make_subject` that would make it again; empty if none would.
    typed = True  # Whether it sees NumPy's dtypes.
    notes: Sequence[str] = ()  # For the report.
    versions: Mapping[str, str] = {}  # Of the libraries that it wraps.

    def start(self) -> None:  # noqa: B027
        """Begin starting up, without waiting for it."""

    @abstractmethod
    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        """Each keyword that it names, and whether that must always be passed.

        Raises `UsageError` if it cannot be loaded, or cannot be called with `arguments` by position.
        """

    @abstractmethod
    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        """Call it once. `names` are the keys or attributes that are wanted of the answer."""

    def seed(self, seed: int) -> None:  # noqa: B027
        """Seed whatever global random state it has, so that a task can be repeated."""

    def close(self) -> bool:
        """Stop it. Returns whether the next call will find it with no memory of earlier ones."""
        return False

    @abstractmethod
    def definition(self) -> str:
        """Python source, free of mlecheck, after which the subject is called `fit`."""
