"""Making a record from results, and one record from several."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from mlecheck.record.types import FORMAT, Record, Result, Run


def assemble(results: list[Result], seed: int, partial: bool = False, **rest: Any) -> Record:
    """A record that is ok only if nothing failed or broke, and each subject had something judged."""
    subjects = {(result.subject, result.family) for result in results}
    judged = {(result.subject, result.family) for result in results if result.judged}
    # A family that cannot be judged is a skip with its reason, and spoils nothing that was judged.
    tried = {(result.subject, result.family) for result in results if result.status != "skip"}
    sound = not any(result.status in ("fail", "error") for result in results)
    ok = sound and not partial and bool(judged or (rest.get("statements") and not subjects)) and tried <= judged
    return Record(format=FORMAT, ok=ok, seed=seed, results=results, partial=partial, **rest)


def unreached_by_both(one: dict[str, list[int]], other: dict[str, list[int]]) -> dict[str, list[int]]:
    """The lines of each function that neither of two sets of calls reached. Each lists the functions that it ran."""
    return {
        function: [line for line in lines if line in one.get(function, lines)]
        for function, lines in sorted((one | other).items())
    }


def merge(records: Sequence[Record], partial: bool = False) -> Record:
    """The parts of one run as one record."""
    runs: dict[tuple[str, str], Run] = {}
    for run in (run for record in records for run in record.runs):
        seen = runs.get((run.subject, run.family), run)
        notes, unreached = (
            list(dict.fromkeys([*seen.notes, *run.notes])),
            unreached_by_both(seen.unreached, run.unreached),
        )
        runs[run.subject, run.family] = replace(seen, notes=notes, unreached=unreached)
    return assemble(
        [result for record in records for result in record.results],
        next((record.seed for record in records if record.results), records[0].seed),
        partial or any(record.partial for record in records),
        runs=list(runs.values()),
        statements=[statement for record in records for statement in record.statements],
        glossary={name: text for record in records for name, text in record.glossary.items()},
        versions={name: text for record in records for name, text in record.versions.items()},
    )


def renamed(record: Record, suffix: str) -> Record:
    """The record with a suffix on each subject's name."""
    results = [replace(result, subject=result.subject + suffix) for result in record.results]
    return replace(record, results=results, runs=[replace(run, subject=run.subject + suffix) for run in record.runs])
