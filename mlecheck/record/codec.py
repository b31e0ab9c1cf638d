"""The record as strict JSON."""

import json
import math
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from mlecheck.errors import UsageError
from mlecheck.record.assemble import assemble
from mlecheck.record.types import FORMAT, Record, Result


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


def _series(result: Result) -> Iterator[tuple[list[Any] | None, ...]]:
    """The lists in a result that run in step."""
    failure, sweep, study = result.failure, result.sweep, result.study
    for cut in filter(None, (result.slice, failure.slice if failure else None)):
        yield cut.at, cut.loglik
    if sweep:
        yield sweep.magnitudes, sweep.gaps, sweep.failed
    for recovery in result.recovery or ():
        yield recovery.truth, recovery.subject, recovery.reference
    if study:
        yield study.sizes, study.subject, study.reference, study.expected
    if failure:
        yield failure.x, failure.y, failure.weights, failure.censored, failure.upper
    if curves := failure and failure.densities:
        yield curves.at, curves.returned, curves.better


def _require_whole(record: Record) -> None:
    """What the types alone cannot say."""
    if record.format != FORMAT:
        raise ValueError(f"there is no format {record.format}")
    if record.ok and not assemble(record.results, record.seed, record.partial, statements=record.statements).ok:
        raise ValueError("it says ok, but its results do not")
    for index, result in enumerate(record.results):
        if any(len({len(part) for part in parts if part is not None}) > 1 for parts in _series(result)):
            raise ValueError(f"lists that belong together differ in length - at `$.results[{index}]`")


def from_json(text: str | bytes, name: str = "the text") -> Record:
    """Read a record. In `x` and in parameter values, numbers that are not finite stay strings."""
    try:
        fields = json.loads(text)
        written = fields.get("format") if isinstance(fields, dict) else None
        if not (isinstance(written, int) and written > FORMAT):
            record = msgspec.convert(fields, Record, strict=False)
            _require_whole(record)
            return record
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{name} is not an mlecheck record, or is damaged: {error}") from None
    raise UsageError(
        f"{name} is a record of format {written}, and this mlecheck reads up to {FORMAT}. Upgrade mlecheck to open it."
    )


def load(path: str | PathLike[str]) -> Record:
    """The record in a file."""
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
