"""The fitters that a library's adapter offers, as subjects."""

import ast
import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mlecheck.core.keywords import KEYWORDS
from mlecheck.errors import UsageError, unknown
from mlecheck.models.registry import SCIPY_PREFIX, get_model, model_names
from mlecheck.subjects import adapters
from mlecheck.subjects.command import Command
from mlecheck.subjects.interpreter import Interpreter, find_python
from mlecheck.subjects.subject import Subject
from mlecheck.subjects.targets import for_users
from mlecheck.subjects.worker import Worker

_FOLDER = Path(adapters.__file__).parent

# It finds the adapter from the helper, so that a record names no folder of the machine that made it.
_SERVE_R = (
    'helper <- Sys.getenv("MLECHECK_R"); source(helper); invisible(loadNamespace("{file.stem}")); '
    'source(file.path(dirname(helper), "adapters", "{file.name}")); mlecheck_serve({attribute})'
)
_DESCRIBE_R = """
given <- commandArgs(TRUE)
for (package in c("jsonlite", given[2])) {
  if (!requireNamespace(package, quietly = TRUE)) {cat(package); quit(status = 3)}
}
source(given[1], adapter <- new.env())
keywords <- lapply(Filter(is.function, as.list(adapter)), function(fit) as.list(names(formals(fit))[-1]))
versions <- setNames(list(packageDescription(given[2])$Version, format(getRversion())), c(given[2], "R"))
cat(jsonlite::toJSON(list(keywords, versions, as.list(adapter$KNOWN)), auto_unbox = TRUE))
"""
_DEFINITION_R = '''import subprocess
CODE = r"""{code}"""
def in_r(value):
    if isinstance(value, dict):
        return "list(" + ", ".join(f"{{key}} = {{in_r(item)}}" for key, item in value.items()) + ")"
    if np.ndim(value) == 2:
        return f"matrix({{in_r(np.ravel(value))}}, {{len(value)}}, byrow = TRUE)"
    return "c(" + ", ".join(repr(item).upper().replace("INF", "Inf") for item in np.ravel(value).tolist()) + ")"
def fit(*arguments, **keywords):
    given = ", ".join([*map(in_r, arguments), *(f"{{key}} = {{in_r(item)}}" for key, item in keywords.items())])
    call = f"print(unlist({attribute}({{given}})), digits = 15)".replace(", ", ",\\n")
    done = subprocess.run(["Rscript", "-"], input=CODE + call + "\\n", capture_output=True, text=True)
    return done.stdout + done.stderr'''


@dataclass
class Fitter:
    family: str
    subject: Subject
    known: list[dict[str, str]]


def _excerpt(source: str, name: str) -> str:
    """The statements of a module that one of its names needs."""
    wanted, kept = {name}, list[str]()
    for node in reversed(ast.parse(source).body):
        heads = [*getattr(node, "targets", ()), *getattr(node, "names", ()), node]
        bound = {
            getattr(head, "asname", None) or getattr(head, "name", None) or getattr(head, "id", "") for head in heads
        }
        if bound & wanted:
            wanted |= {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
            kept.insert(0, ast.get_source_segment(source, node) or "")
    return "\n".join(kept)


class _InPython(Worker):
    def __init__(self, file: Path, attribute: str, name: str, accepts: list[str], python: str | None) -> None:
        target = f"{adapters.__name__}.{file.stem}:{attribute}"
        super().__init__(target, name, python)
        self._file, self._attribute, self._accepts = file.name, attribute, accepts
        self._payload = target  # It is known to load, so planning an audit need start no worker.

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        return dict.fromkeys(self._accepts, False)

    def definition(self) -> str:
        excerpt = _excerpt((_FOLDER / self._file).read_text("utf-8"), self._attribute.partition(".")[0])
        return f"{excerpt}\nfit = {self._attribute}"


class _InR(Command):
    def __init__(self, file: Path, attribute: str, name: str, accepts: list[str]) -> None:
        super().__init__(["Rscript", "-e", _SERVE_R.format(file=file, attribute=attribute)], accepts, name)
        self._file, self._attribute = file.name, attribute
        self._answered = True  # The library is known to load, so a death is its own.

    def definition(self) -> str:
        others = rf"^(?!{self._attribute} )\w+ <- .*\n"
        code = re.sub(others, "", (_FOLDER / self._file).read_text("utf-8"), flags=re.MULTILINE)
        return _DEFINITION_R.format(code=code, attribute=self._attribute)


@cache
def libraries() -> dict[str, Path]:
    """Each library that has an adapter, under the name by which it is installed."""
    files = sorted(file for file in _FOLDER.iterdir() if file.is_file() and not file.name.startswith(("_", ".")))
    return {file.stem.replace("_", "-"): file for file in files}


def _describe_r(library: str, file: Path) -> adapters.Description:
    if not shutil.which("Rscript"):
        raise UsageError(f"{library} needs R, and Rscript is not on the PATH. On Debian: apt install r-base-core")
    done = subprocess.run(["Rscript", "-", file, library], input=_DESCRIBE_R, capture_output=True, text=True)
    if done.returncode == 3:
        raise UsageError(f"R lacks {done.stdout}. Install it with: Rscript -e 'install.packages(\"{done.stdout}\")'")
    if done.returncode:
        raise UsageError(f"R cannot load the adapter for {library}:\n{done.stderr.strip()}")
    return json.loads(done.stdout.splitlines()[-1])


def _describe_python(library: str, python: str | None) -> adapters.Description:
    if python is None:
        return for_users(adapters.describe, library)
    with contextlib.closing(Interpreter(python)) as interpreter:
        own = interpreter.versions()
        arguments, versions, known = interpreter.prepare("describe", library)
    return arguments, versions | own, known


def _accepted(family: str, arguments: list[str]) -> list[str]:
    """To fix the only parameter would leave nothing to fit."""
    alone = family in model_names() and len(get_model(family).parameters) == 1
    return [name for name in arguments if name in KEYWORDS and not (alone and name == "fixed")]


def fitters(name: str, python: str | os.PathLike[str] | None = None) -> list[Fitter]:
    """All of a library's fitters, those of the families scipy.stats.NAME among them. R's ignore `python`."""
    library = {one.lower(): one for one in libraries()}.get(name.lower().replace("_", "-"))
    if library is None:
        raise unknown("library", name, libraries())
    file = libraries()[library]
    in_r, program = file.suffix == ".R", find_python(python)
    arguments, versions, known = _describe_r(library, file) if in_r else _describe_python(library, program)
    found = []
    for attribute in sorted(arguments, key=lambda attribute: ("." in attribute, attribute)):
        family, _, label = attribute.replace("STATS.", SCIPY_PREFIX).partition("__")
        if family not in model_names() and not family.startswith(SCIPY_PREFIX):
            continue
        described = file, attribute, f"{library} {label}".strip(), _accepted(family, arguments[attribute])
        subject = _InR(*described) if in_r else _InPython(*described, program)
        subject.versions = versions
        found.append(Fitter(family, subject, known))
    return found
