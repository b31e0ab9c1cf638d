"""Known failures: expected, each with a reason, and reported when they stop failing."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from mlecheck.cases.regimes import regime_names
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.errors import UsageError, unknown
from mlecheck.record.types import Record, Result


class Known(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Each name may be a shell-style pattern. A subject may be named without its file."""

    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    subject: str = "*"
    family: str = "*"
    check: str = "*"
    regime: str = "*"

    def concerns(self, subject: str, family: str) -> bool:
        names = (subject, subject.rpartition(":")[2], os.path.basename(subject))
        bare = ":" not in subject and self.subject.rpartition(":")[2] == subject
        return (bare or any(_fits(name, self.subject) for name in names)) and _fits(family, self.family)

    def covers(self, result: Result) -> bool:
        proposer = self.check == "maximum" and result.check in CHECKS and CHECKS[result.check].proposes
        return (
            self.concerns(result.subject, result.family)
            and (proposer or _fits(result.check, self.check))
            and _fits(result.regime or "", self.regime)
        )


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
            entries = msgspec.convert([given] if isinstance(given, Mapping) else list(given), list[Known])
    except (OSError, ValueError, TypeError, msgspec.ValidationError) as error:
        where = f" in {os.fspath(given)}" if isinstance(given, str | os.PathLike) else ""
        raise UsageError(
            f"cannot read the known failures{where}: {error}. Each [[known]] entry has a reason, and may "
            "name a subject, family, check and regime"
        ) from None
    for entry in entries:
        if not any(_fits(name, entry.check) for name in (*CHECKS, *STUDIES)):
            raise unknown("check in a known failure:", entry.check, (*CHECKS, *STUDIES))
        if not any(_fits(name, entry.regime) for name in regime_names()):
            raise unknown("regime in a known failure:", entry.regime, regime_names())
    return entries


def excused(result: Result, entries: Iterable[Known]) -> Result:
    entry = next((entry for entry in entries if entry.covers(result)), None)
    return replace(result, status="known", reason=entry.reason) if entry and result.status == "fail" else result


def with_stale_reported(record: Record) -> Record:
    """A whole run's record, with a warning for each known failure that was tested and did not fail."""
    results = list(record.results)
    for run in record.runs if not record.partial else ():
        for entry in read_known(run.options.get("known", [])):
            own = (run.subject, run.family)
            covered = [i for i, r in enumerate(results) if (r.subject, r.family) == own and r.cases and entry.covers(r)]
            if covered and not any(results[i].status == "known" for i in covered):
                first = min(covered, key=lambda i: results[i].status != "pass")
                reason = f"this known failure no longer fails, so remove it: {entry.reason}"
                results[first] = replace(results[first], status="warn", reason=reason, failure=None)
    return replace(record, results=results)
