"""The record's JSON Schema. `python -m mlecheck.record.schema` prints the one that is published in docs/."""

import inspect
import json
from typing import Any

import msgspec

from mlecheck.record.types import FORMAT, Record

_FLOAT = {"$ref": "#/$defs/Float"}


def _strict(node: Any) -> Any:
    """msgspec's schema, for JSON in which numbers that are not finite are strings."""
    if node == {"type": "number"}:
        return _FLOAT
    if isinstance(node, dict):
        return {key: _strict(value) for key, value in node.items()}
    if isinstance(node, list):  # msgspec's versions differ in where they put null, and in indenting docstrings.
        return sorted(map(_strict, node), key=lambda item: item == {"type": "null"})
    return inspect.cleandoc(node) if isinstance(node, str) else node


def schema() -> dict[str, Any]:
    described = _strict(msgspec.json.schema(Record))
    described["$defs"]["Float"] = {"anyOf": [{"type": "number"}, {"enum": ["nan", "inf", "-inf"]}]}
    described["$defs"]["Record"]["properties"]["format"] = {"const": FORMAT}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "mlecheck record",
        **described,
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1, ensure_ascii=False))
