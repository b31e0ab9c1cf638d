"""Parameters as they are typed on the command line, such as `shape=2.1,coef=[1.5,-0.2]`."""

import json
import re
from typing import Any

from mlecheck.errors import UsageError

_NAME = re.compile(r"(?:^|[,;\s])\s*([^\W\d]\w*)(?:\[(\d+(?:\s*,\s*\d+)*)\])?\s*=")


def _quoted_number(match: re.Match[str]) -> str:
    float(match[0])
    return f'"{match[0]}"'


def _value(text: str) -> Any:
    """A number or nested lists of them. Numbers stay as typed, since their digits show how they were rounded."""
    return json.loads(re.sub(r"[^\[\],\s]+", _quoted_number, text.strip(",; ").replace("−", "-")))


def _assigned(text: str, entries: bool) -> dict[str, Any]:
    before, *parts = _NAME.split(text)
    if before.strip() or not parts:
        raise ValueError
    values: dict[str, Any] = {}
    for name, index, typed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if index is None and name not in values:
            values[name] = _value(typed)
            continue
        held = values.setdefault(name, {})
        if index is None or not entries or not isinstance(held, dict):
            raise ValueError
        place = tuple(map(int, index.split(","))) if "," in index else int(index)
        if place in held:
            raise ValueError
        held[place] = float(typed.strip(",; ").replace("−", "-"))
    return values


def assignments(text: str, option: str, entries: bool = False) -> dict[str, Any]:
    """Values by name. With `entries`, `coef[2]=0` is allowed, and gives {"coef": {2: 0.0}}."""
    try:
        return _assigned(text, entries)
    except ValueError, RecursionError:
        example = "coef[2]=0" if entries else "cov=[[2,0.5],[0.5,1]]"
        raise UsageError(
            f"cannot read {option} {text[:200]!r}. Give each name once, with decimal points, "
            f"as in shape=2.1,scale=0.7 or coef=[1.5,-0.2] or {example}"
        ) from None
