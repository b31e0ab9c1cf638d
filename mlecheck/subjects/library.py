"""The fitters that a library's adapter offers, as subjects."""

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from mlecheck.core.keywords import KEYWORDS
from mlecheck.errors import UsageError, unknown
from mlecheck.models.registry import SCIPY_PREFIX, get_model, model_names
from mlecheck.subjects import adapters
from mlecheck.subjects.command import Command
from mlecheck.subjects.interpreter import Interpreter, find_python
from mlecheck.subjects.library_source import python_excerpt, r_excerpt
from mlecheck.subjects.subject import Subject
from mlecheck.subjects.targets import for_users
from mlecheck.subjects.worker import Worker

_FOLDER = Path(adapters.__file__).parent

# It finds the adapter from the helper, so that a record names no folder of the machine that made it.
# The adapter has an environment of its own, or its `poisson` would hide R's from the library.
_SERVE_R = 'helper <- Sys.getenv("MLECHECK_R"); source(helper); fits <- new.env(); {load}; mlecheck_serve(fits${name})'
_LOAD_R = 'invisible(loadNamespace("{file.stem}")); source(file.path(dirname(helper), "adapters", "{file.name}"), fits)'
_DESCRIBE_R = """
given <- commandArgs(TRUE)
packages <- given[-1]
for (package in c("jsonlite", packages)) {
  if (!requireNamespace(package, quietly = TRUE)) {cat(package); quit(status = 3)}
}
source(given[1], adapter <- new.env())
offered <- as.list(adapter)
arguments <- lapply(Filter(is.function, offered), function(fit) as.list(names(formals(fit))))
versions <- sapply(packages, function(name) packageDescription(name)$Version, simplify = FALSE)
versions$R <- format(getRversion())
tables <- offered[names(offered) %in% c("KNOWN", "MODELS", "CALLS")]
cat("\\n", jsonlite::toJSON(c(list(arguments = arguments, versions = versions), tables), auto_unbox = TRUE))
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


class _InPython(Worker):
    def __init__(self, file: Path, attribute: str, name: str, accepts: list[str], python: str | None) -> None:
        target = f"{adapters.__name__}.{file.stem}:{attribute}"
        super().__init__(target, name, python)
        self._file, self._attribute, self._accepts = file.name, attribute, accepts
        self._payload = target  # It is known to load, so planning an audit need start no worker.

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        return dict.fromkeys(self._accepts, False)

    def definition(self) -> str:
        excerpt = python_excerpt(_FOLDER / self._file, [self._attribute.partition(".")[0]])
        return f"{excerpt}\nfit = {self._attribute}"


class _InR(Command):
    def __init__(self, file: Path, attribute: str, name: str, accepts: list[str]) -> None:
        load = _LOAD_R.format(file=file) if file.parent == _FOLDER else "source(commandArgs(TRUE), fits)"
        own = [] if file.parent == _FOLDER else [os.fspath(file)]
        super().__init__(["Rscript", "-e", _SERVE_R.format(load=load, name=attribute), *own], accepts, name)
        self._code = file.read_text("utf-8") + "\n" if own else r_excerpt(file, attribute)
        self._attribute = attribute
        self._needs_signature = False
        self._answered = True  # The library is known to load, so a death is its own.

    def _compare_signature(self, *_: object) -> None:
        """An audit takes its keywords from the signature, and has no `accepts` to correct."""

    def definition(self) -> str:
        return _DEFINITION_R.format(code=self._code, attribute=self._attribute)


@cache
def libraries() -> dict[str, Path]:
    """Each library that has an adapter, under the name by which it is installed."""
    files = sorted(file for file in _FOLDER.iterdir() if file.is_file() and not file.name.startswith(("_", ".")))
    return {file.stem.replace("_", "-"): file for file in files}


def _describe_r(library: str, file: Path) -> adapters.Description:
    if not shutil.which("Rscript"):
        raise UsageError(f"{library} needs R, and Rscript is not on the PATH. On Debian: apt install r-base-core")
    packages = [library] if file.parent == _FOLDER else []
    done = subprocess.run(["Rscript", "-", file, *packages], input=_DESCRIBE_R, capture_output=True, text=True)
    if done.returncode == 3:
        raise UsageError(f"R lacks {done.stdout}. Install it with: Rscript -e 'install.packages(\"{done.stdout}\")'")
    if done.returncode:
        raise UsageError(f"R cannot load the adapter for {library}:\n{done.stderr.strip()}")
    return json.loads(done.stdout.splitlines()[-1])


def _describe_python(library: str, file: Path, python: str | None) -> adapters.Description:
    if python is None and file.parent == _FOLDER:
        return for_users(adapters.describe, library)
    with contextlib.closing(Interpreter(python)) as interpreter:
        own = interpreter.versions() if python else {}
        described = interpreter.prepare("describe", library if file.parent == _FOLDER else os.fspath(file))
    return described | {"versions": described["versions"] | own}


def _accepted(family: str, arguments: list[str]) -> list[str]:
    """The keywords among a fitter's arguments. To fix the only parameter would leave nothing to fit."""
    unused: tuple[str, ...] = ()
    if not family.startswith(SCIPY_PREFIX):
        model = get_model(family)
        unused = (*model.arguments, "fixed") if len(model.parameters) == 1 else model.arguments
    return [name for name in arguments if name in KEYWORDS and name not in unused]


def _adapter(name: str) -> tuple[str, Path]:
    """What the report calls a library, and its adapter's file. A user's own is named by its path."""
    file = Path(name).expanduser()
    if file.suffix in (".py", ".R", ".r"):
        if not file.is_file():
            raise UsageError(f"there is no file {name}. Give its path from the current folder")
        return file.stem, file.resolve()
    library = {one.lower(): one for one in libraries()}.get(name.lower().replace("_", "-"))
    if library is None:
        raise unknown("library", name, libraries(), f"Choose from {', '.join(libraries())}, or give an adapter's path")
    return library, libraries()[library]


def _model_of(attribute: str, models: Mapping[str, str]) -> str | None:
    """The model that a function of this name fits, if it is a fitter."""
    family = attribute.replace("STATS.", SCIPY_PREFIX).partition("__")[0]
    return models.get(attribute, family if family in model_names() or family.startswith(SCIPY_PREFIX) else None)


def fitters(name: str, python: str | os.PathLike[str] | None = None) -> list[Fitter]:
    """All of a library's fitters, those of the families scipy.stats.NAME among them. R's ignore `python`."""
    library, file = _adapter(name)
    in_r, program = file.suffix != ".py", find_python(python)
    described = _describe_r(library, file) if in_r else _describe_python(library, file, program)
    arguments, versions, calls = described["arguments"], described["versions"], described.get("CALLS", {})
    if file.parent != _FOLDER:  # So that an audit is not resumed after its adapter has changed.
        versions[file.name] = hashlib.sha256(file.read_bytes()).hexdigest()[:12]
    found = []
    for attribute in sorted(arguments, key=lambda attribute: ("." in attribute, attribute)):
        if not (family := _model_of(attribute, described.get("MODELS", {}))):
            continue
        title, accepted = f"{library} {attribute.partition('__')[2]}".strip(), _accepted(family, arguments[attribute])
        subject: Subject
        if in_r:
            subject = _InR(file, attribute, title, accepted)
        elif file.parent == _FOLDER:
            subject = _InPython(file, attribute, title, accepted, program)
        else:
            subject = Worker(f"{file}:{attribute}", title, program)
        subject.versions = versions
        subject.function = next((call for pattern, call in calls.items() if fnmatchcase(attribute, pattern)), "")
        found.append(Fitter(family, subject, described.get("KNOWN", [])))
    if not found:
        raise UsageError(f"{name} has no fitter. Name each function after its model, such as `def weibull(x)`")
    return found


def r_fitter(subject: str, family: str) -> tuple[str, str] | None:
    """If a record's subject is a fitter of one of the R libraries: its name in the adapter, and its source."""
    library, _, label = subject.partition(" ")
    file = libraries().get(library)
    attribute = family.partition("(")[0] + (f"__{label}" if label else "")
    code = r_excerpt(file, attribute).strip() if file and file.suffix == ".R" else ""
    return (attribute, code) if code else None
