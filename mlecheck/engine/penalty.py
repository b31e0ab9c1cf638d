"""The penalty that a user's arguments name."""

from collections.abc import Callable
from typing import Any

from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.penalised import Penalised
from mlecheck.subjects import targets

# In a record, for a penalty that cannot be found again. A replay must not go on without it.
_UNNAMED = "a function with no name in a file"


def with_penalty(model: Model, penalty: str | Callable[..., Any]) -> tuple[Model, str]:
    """The penalised model, and what the record says of where its penalty is."""
    if penalty == _UNNAMED:
        raise UsageError(f"the record's penalty was {_UNNAMED}. Give it again, with --penalty FILE.py:NAME or penalty=")
    if isinstance(penalty, str):
        return Penalised(model, targets.load(penalty)), penalty
    return Penalised(model, penalty), targets.target_of(penalty) or _UNNAMED
