"""The record as strict JSON."""

import json
import math
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from mlecheck.errors import UsageError
from mlecheck.record.types import FORMAT, Record


def _strict(value: Any) -> Any:
    """Numbers that are not finite as the strings "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return [_strict(item) for item in value] if isinstance(value, list | tuple) else value


def to_json(value: Any) -> str:
    """A record, or anything made of its types, NumPy values and built-in ones."""
    return json.dumps(_strict(msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())))


def from_json(text: str | bytes, name: str = "the text") -> Record:
    """Read a record. In `x` and in parameter values, numbers that are not finite stay strings."""
    try:
        fields = json.loads(text)
        if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
            newer = f"{name} is a record of format {fields['format']}, and this mlecheck reads up to {FORMAT}"
        else:
            return msgspec.convert(fields, Record, strict=False)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not an mlecheck record, or is damaged: {error}") from None
    raise UsageError(f"{newer}. Upgrade mlecheck to open it.")


def load(path: str | PathLike[str]) -> Record:
    """The record in a file."""
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
