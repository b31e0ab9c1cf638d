"""Cutting one fitter out of its adapter's source, for a reproducer that needs only the library."""

import ast
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np


def _statements(file: Path, names: Iterable[str]) -> list[str]:
    """The statements of a module that some of its names need. What it imports from a reader is copied in."""
    source, wanted, kept = file.read_text("utf-8"), set(names), list[str]()
    for node in reversed(ast.parse(source).body):
        heads = [*getattr(node, "targets", ()), *getattr(node, "names", ()), node]
        bound = {
            getattr(head, "asname", None) or getattr(head, "name", None) or getattr(head, "id", "") for head in heads
        }
        if not bound & wanted:
            continue
        if isinstance(node, ast.ImportFrom) and node.level:
            reader = file.parent.joinpath(*str(node.module).split(".")).with_suffix(".py")
            kept[:0] = _statements(reader, bound & wanted)
        else:
            wanted |= {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
            kept.insert(0, ast.get_source_segment(source, node) or "")
    return kept


def python_excerpt(file: Path, names: Iterable[str]) -> str:
    """The source that some names of a module need, with each import once. A reproducer has already imported NumPy."""
    statements = [one for one in dict.fromkeys(_statements(file, names)) if one != "import numpy as np"]
    imports = [one for one in statements if one.startswith(("import ", "from "))]
    return "\n".join([*imports, *(one for one in statements if one not in imports)])


def r_excerpt(file: Path, name: str) -> str:
    """One fitter's assignment, after those of the helpers that it needs. Their names start with a dot."""
    assignments = re.findall(r"^(([\w.]+) <- .*(?:\n[ })].*)*)", file.read_text("utf-8"), flags=re.MULTILINE)
    wanted, kept = {name}, list[str]()
    for text, assigned in reversed(assignments):
        if assigned in wanted:
            wanted |= set(re.findall(r"(?<![\w.])\.\w+", text))
            kept.insert(0, text)
    return "\n".join(kept) + "\n"


def r_literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "list(" + ", ".join(f"{key} = {r_literal(item)}" for key, item in value.items()) + ")"
    if np.ndim(value) == 2:
        return f"matrix({r_literal(np.ravel(value))}, {len(value)}, byrow = TRUE)"
    items = [repr(item).upper().replace("INF", "Inf") for item in np.ravel(value).tolist()]
    lines = [", ".join(items[first : first + 20]) for first in range(0, len(items), 20)]  # R cuts off long lines.
    return "c(" + ",\n  ".join(lines) + ")"
