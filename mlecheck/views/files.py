"""Writing reports, so that no run is wasted on a bad path and no earlier report is left half overwritten."""

import os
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


def require_writable(*paths: Where, spare: Sequence[str] = ()) -> None:
    """Raise `UsageError` now if `write` would later, or would replace another output or an input in `spare`."""
    names = [os.fspath(path) for path in paths if path]
    if len(set(map(os.path.realpath, names))) < len(names):
        raise UsageError(f"two reports cannot both be written to {names[0]}")
    for name in names:
        if os.path.isfile(name) and any(os.path.isfile(other) and os.path.samefile(name, other) for other in spare):
            raise UsageError(f"cannot write {name}: it is this command's input")
        if not (name == _STANDARD_OUTPUT or _is_stream(name)):
            with _draft(name) as (draft, _):
                draft.touch()


def write(path: str | os.PathLike[str], text: str) -> None:
    """Replace a file whole or not at all."""
    content = text.encode("utf-8", "backslashreplace")
    if os.fspath(path) == _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        return
    if _is_stream(path):
        Path(path).write_bytes(content)
        return
    with _draft(path) as (draft, target):
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
