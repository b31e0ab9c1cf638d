"""Writing reports. A bad path is refused before the run, and a report replaces only an earlier one of its kind."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mlecheck.errors import UsageError

Where = str | os.PathLike[str] | None

# When it is redirected, this names a file that must not be replaced under the shell.
_STANDARD_OUTPUT = "/dev/stdout"

# Each kind of output is recognised by how its file begins, since a name's suffix does not say who wrote it.
_HTML = re.compile(rb"<!doctype html>.*? mlecheck</title>", re.DOTALL)
_RECORD = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"(ok|glossary)":')
_ESTIMATES = re.compile(rb'\s*\{\s*"family":.*"(loglik|returned_loglik|gap)":', re.DOTALL)
_MARKDOWN = re.compile(rb"## mlecheck: ")
_KINDS = {
    "html": (_HTML, "an HTML report"),
    "json": (_RECORD, "a JSON record"),
    "estimates": (_ESTIMATES, "the JSON output of `fit` or `verify`"),
    "markdown": (_MARKDOWN, "a Markdown summary"),
}
_MOST_BYTES_READ = 2**26


@contextmanager
def _draft(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A place to write that is on the same file system as `path`, and the file that it is to replace."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise IsADirectoryError(0, "it is a folder. Give a file's name")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(0, "it is read-only")
        if not target.parent.exists():
            raise FileNotFoundError(0, f"the folder {target.parent} does not exist")
        # A file made in a temporary folder gets the usual permissions, which a temporary file does not.
        with tempfile.TemporaryDirectory(prefix=".mlecheck-", dir=target.parent) as folder:
            yield Path(folder, target.name), target
    except OSError as error:
        raise UsageError(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """A device or a pipe is written to and never replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _require_own_kind(path: str | os.PathLike[str], kind: str) -> None:
    """Raise `UsageError` if the file holds anything other than mlecheck's output of this kind."""
    if not os.path.isfile(path):
        return
    beginning, description = _KINDS[kind]
    with open(path, "rb") as file:
        content = file.read(_MOST_BYTES_READ)
    if content.strip() and not beginning.match(content):
        raise UsageError(
            f"cannot write {os.fspath(path)}: it exists, and is not {description} that mlecheck wrote. "
            "Choose another name, or delete it"
        )


def require_writable(
    html: Where = None, json: Where = None, known: Where = None, *, spare: Sequence[str] = (), **others: Where
) -> None:
    """Raise `UsageError` now if an output could not be written later, or would replace an input in `spare`.

    Each keyword is a kind of output. Those not in `_KINDS`, such as `known` and `journal`, are only ever added to.
    """
    given = {"html": html, "json": json, "known": known} | others
    names = {kind: os.fspath(path) for kind, path in given.items() if path}
    targets = [os.path.realpath(name) for name in names.values()]
    for (kind, name), target in zip(names.items(), targets, strict=True):
        if targets.count(target) > 1:
            raise UsageError(f"two outputs cannot both be written to {name}")
        if name == _STANDARD_OUTPUT or _is_stream(name):
            continue
        is_input = os.path.isfile(name) and any(os.path.isfile(one) and os.path.samefile(name, one) for one in spare)
        if is_input and kind in _KINDS:
            raise UsageError(f"cannot write {name}: it is this command's input")
        with _draft(name) as (draft, _):
            draft.touch()
            if kind in _KINDS:
                _require_own_kind(name, kind)


def write(path: str | os.PathLike[str], text: str) -> None:
    """Write a file whole or not at all. The text must be of the old file's kind, or begin with all that it held."""
    content = text.encode("utf-8", "backslashreplace")
    if os.fspath(path) == _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        return
    if _is_stream(path):
        try:
            Path(path).write_bytes(content)
        except OSError as error:
            raise UsageError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
        return
    kind = next((kind for kind, (beginning, _) in _KINDS.items() if beginning.match(content)), None)
    with _draft(path) as (draft, target):
        if kind:
            _require_own_kind(path, kind)
        elif target.exists() and not content.startswith(target.read_bytes()):
            raise FileExistsError(0, "it holds something else. Choose another name, or delete it")
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
