"""What the engine needs of any code under test."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mlecheck.subjects.reply import Reply

__all__ = ["Reply", "Subject"]


class Subject(ABC):
    """Code under test. It starts when first needed and again after `close`, and pickles while closed."""

    name: str
    source: dict[str, Any]  # The keywords of `make_subject` that would make it again; empty if none would.
    function = ""  # The library's own name for the fitter that it wraps.
    typed = True  # Whether it sees NumPy's dtypes.
    lacks_keyword = "the subject does not take this keyword"  # Why a keyword's regime is not run.
    notes: Sequence[str] = ()  # For the report.
    versions: Mapping[str, str] = {}  # Of the libraries that it wraps.

    @property
    def can_time_out(self) -> bool:
        """Whether a call that never ends can be stopped."""
        return True

    def start(self) -> None:  # noqa: B027
        """Begin starting up, without waiting for it."""

    @abstractmethod
    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        """Each keyword that it names, known to us or not, and whether that must always be passed.

        Raises `UsageError` if it cannot be loaded, or cannot be called with `arguments` by position.
        """

    @abstractmethod
    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        """Call it once. `names` are the keys or attributes that are wanted of the answer."""

    def seed(self, seed: int) -> None:  # noqa: B027
        """Seed whatever global random state it has, so that a task can be repeated."""

    def numbers(self) -> Sequence[float]:
        """The numbers that are written in its code, if that can be read."""
        return ()

    def refresh(self) -> None:  # noqa: B027
        """Take up whatever the caller has changed since it started, as a pytest fixture may have."""

    def close(self) -> bool:
        """Stop it. Returns whether the next call will find it with no memory of earlier ones."""
        return False

    @abstractmethod
    def definition(self) -> str:
        """Python source, free of mlecheck, after which the subject is called `fit`."""
