"""Known failures: expected, each with a reason, and reported when they stop failing."""

import json
import math
import os
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from mlecheck.cases.regimes import regime_names
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.errors import UsageError, unknown
from mlecheck.record.types import DEFINITION, Record, Result

# The worst gap of one fault can vary by this factor from seed to seed. A gap that grows by more has got worse.
SEED_FACTOR = 10


def failing_gap(result: Result) -> float | None:
    """The largest gap by which a result failed, or None if its failure is not a gap."""
    failure = result.failure
    if failure is None or failure.gap is None:
        return None
    # Shrinking changes the gap, and known failures are not shrunk, so the regime's own cases come first.
    return failure.worst.gap if failure.worst else max(failure.gap, result.worst_gap or 0.0)


def leading_check(result: Result) -> str:
    """The result's check. Those that only propose better points count as `maximum`."""
    return "maximum" if result.check in CHECKS and CHECKS[result.check].proposes else result.check


class Known(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Each name may be a shell-style pattern. A subject may be named without its file."""

    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    subject: str = "*"
    family: str = "*"
    check: str = "*"
    regime: str = "*"
    max_gap: Annotated[float, msgspec.Meta(gt=0)] | None = None

    @property
    def specificity(self) -> int:
        """How many of the check and the regime it names."""
        return (self.check != "*") + (self.regime != "*")

    def concerns(self, subject: str, family: str) -> bool:
        names = (subject, subject.rpartition(":")[2], os.path.basename(subject))
        bare = ":" not in subject and self.subject.rpartition(":")[2] == subject
        return (bare or any(_fits(name, self.subject) for name in names)) and _fits(family, self.family)

    def names(self, regime: str) -> bool:
        return _fits(regime, self.regime)

    def covers(self, result: Result) -> bool:
        """Whether the entry's names match the result, however large its gap."""
        return (
            self.concerns(result.subject, result.family)
            and (self.check == leading_check(result) or _fits(result.check, self.check))
            and any(map(self.names, [result.regime or "", *(result.failure.ingredients if result.failure else ())]))
        )

    def allows(self, result: Result) -> bool:
        """An entry with `max_gap` allows only a gap up to that size, and so never a crash or a hang."""
        if self.max_gap is None or result.failure is None:
            return True
        gap = failing_gap(result)
        return gap is not None and gap <= self.max_gap


class _File(msgspec.Struct, forbid_unknown_fields=True):
    known: list[Known] = []


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def read_known(given: str | os.PathLike[str] | Mapping[str, str] | Iterable[Any]) -> list[Known]:
    """From a TOML file of [[known]] tables, or from the same entries as dicts."""
    try:
        if isinstance(given, str | os.PathLike):
            entries = msgspec.convert(tomllib.loads(Path(given).read_text("utf-8-sig")), _File).known
        else:
            entries = msgspec.convert([given] if isinstance(given, Mapping) else list(given), list[Known], strict=False)
    except (OSError, ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        where = f" in {os.fspath(given)}" if isinstance(given, str | os.PathLike) else ""
        raise UsageError(
            f"cannot read the known failures{where}: {error}. Each [[known]] entry has a reason, and may "
            "name a subject, family, check and regime, and give a max_gap"
        ) from None
    for entry in entries:
        if not any(_fits(name, entry.check) for name in (*CHECKS, *STUDIES)):
            raise unknown("check in a known failure:", entry.check, (*CHECKS, *STUDIES))
        if not any(_fits(name, entry.regime) for name in regime_names()):
            raise unknown("regime in a known failure:", entry.regime, regime_names())
    return entries


def excused(result: Result, entries: Iterable[Known]) -> Result:
    """The result as `known`, if it is a failure that an entry allows."""
    matching = [entry for entry in entries if entry.covers(result)]
    if result.status != "fail" or not matching:
        return result
    # A limit on the gap holds against an entry that gives none, unless that entry is the more specific.
    gap = failing_gap(result)
    limited = [entry for entry in matching if entry.max_gap is not None and gap is not None]
    least = max((entry.specificity for entry in limited), default=-1)
    for entry in matching:
        if entry.allows(result) and (entry in limited or entry.specificity > least):
            return replace(result, status="known", reason=entry.reason)
    limit = max(entry.max_gap or 0.0 for entry in matching)
    found = "this failure is not a gap" if gap is None else f"the gap reached {gap:.3g}"
    return replace(result, reason=f"a known failure allows a gap of {limit:g} nats, but {found}.")


def with_stale_reported(record: Record) -> Record:
    """A whole run's record, with a warning for each known failure that was tested and did not fail."""
    results = list(record.results)
    for run in record.runs if not record.partial else ():
        left_out = {one.what for one in run.omitted if one.reason.startswith(("left out", "not run"))}
        for entry in read_known(run.options.get("known", [])):
            if any(_fits(regime, entry.regime) for regime in left_out.intersection(regime_names())):
                continue  # It may still fail there.
            own = (run.subject, run.family)
            covered = [i for i, r in enumerate(results) if (r.subject, r.family) == own and r.cases and entry.covers(r)]
            if covered and not any(results[i].status in ("known", "fail", "error") for i in covered):
                first = min(covered, key=lambda i: results[i].status != "pass")
                reason = f"this known failure no longer fails, so remove it: {entry.reason}"
                results[first] = replace(results[first], status="warn", reason=reason, failure=None)
    return replace(record, results=results)


def _entry_for(results: list[Result]) -> Known:
    """The entry for the failures of one check in one regime, with room for other seeds."""
    first = results[0]
    assert first.failure
    gaps = [failing_gap(result) or math.inf for result in results]
    shrunk_gaps = [result.failure.gap or 0.0 for result in results if result.failure]
    worst = max(*gaps, *shrunk_gaps)
    # On hard data a large gap depends on how extreme a case the seed happened to draw.
    erratic = first.regime != "ordinary" and worst > 1
    limit = worst * (SEED_FACTOR**2 if erratic else SEED_FACTOR)
    check = leading_check(first)
    # A wrong answer on ordinary data can show in any regime at another seed.
    anywhere = first.regime is None or (first.regime == "ordinary" and check != "answers")
    return Known(
        reason=(first.failure.diagnosis or first.failure.message).strip().partition("\n")[0] or check,
        subject=os.path.basename(first.subject) if os.path.isabs(first.subject) else first.subject,
        family=first.family,
        check=check,
        regime="*" if anywhere else first.regime or "*",
        max_gap=float(f"{limit:.2g}") if math.isfinite(limit) else None,
    )


def _new_entries(record: Record, old: list[Known]) -> Iterator[Known]:
    """Entries for the failures that the old ones do not allow."""
    groups = defaultdict(list)
    for result in record.results:
        if result.check != DEFINITION and result.failure and excused(result, old).status == "fail":
            # A failure that is not a gap gets an entry of its own check, so that it lifts no other's limit.
            is_gap = failing_gap(result) is not None
            groups[result.subject, result.family, leading_check(result), result.regime, is_gap].append(result)
    made: list[Known] = []
    for results in groups.values():
        entry = _entry_for(results)
        if entry.max_gap is None:
            entry = replace(entry, check=results[0].check)
        limit = entry.max_gap or math.inf
        # A regime that has an entry is no longer crossed, so what failed only with it needs no entry of its own.
        ingredients = results[0].failure.ingredients if results[0].regime == "crossed" and results[0].failure else []
        if any(other.regime in ingredients and other.concerns(results[0].subject, results[0].family) for other in made):
            continue
        if not any(other.covers(results[0]) and (other.max_gap or math.inf) >= limit for other in made):
            made.append(entry)
            yield entry


def with_entries_added(path: str | os.PathLike[str], record: Record) -> str:
    """The text of a known-failure file, as it stands, followed by an entry for each failure that it lacks."""
    exists = os.path.isfile(path)
    old = read_known(path) if exists else []
    text = Path(path).read_bytes().decode() if exists else ""
    for entry in _new_entries(record, old):
        # JSON's strings and numbers are valid TOML.
        fields = msgspec.to_builtins(entry).items()
        lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields]
        text += ("\n" if text else "") + "[[known]]\n" + "".join(lines).replace("\x7f", "\\u007f")
    try:
        tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"cannot add [[known]] tables to {os.fspath(path)}: {error}") from None
    return text
