"""Making a record fit to be shared."""

from typing import Any

from mlecheck.record.types import Record
from mlecheck.subjects.paths import without_paths
from mlecheck.subjects.targets import without_folders


def _targets_shortened(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: without_folders(value) if isinstance(value, str) and ".py:" in value else value
        for name, value in values.items()
    }


def shareable(record: Record) -> Record:
    """Take the user's absolute paths out of the text that came from their code. Subjects see to their own names."""
    for result in record.results:
        result.reason = result.reason and without_paths(result.reason)
        if failure := result.failure:
            failure.message, failure.output = without_paths(failure.message), without_paths(failure.output)
            failure.warnings = [without_paths(warning) for warning in failure.warnings]
            failure.others = {without_paths(message): count for message, count in failure.others.items()}
    for run in record.runs:
        run.notes = [without_paths(note) for note in run.notes]
        run.source, run.options = _targets_shortened(run.source), _targets_shortened(run.options)
    return record
