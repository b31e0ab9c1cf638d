"""Keeping the user's absolute paths out of reports, which get shared."""

import os
import re
from pathlib import Path
lazy import shutil

_SYSTEM = ("usr", "bin", "opt", "Library", "Applications", "Program Files")  # Top folders that are no user's.
_START = r"(?:/|[A-Za-z]:[\\/])"
# Between quotation marks, as in a traceback, a path may hold spaces.
_ABSOLUTE = re.compile(rf"""(?<=["']){_START}[^"'\n]+(?=["'])|(?<![\w.~]){_START}[^\s"'/:,;()][^\s"':,;()]*""")
_LIBRARY = re.compile(r".*[\\/](?:site-packages|dist-packages|lib[\\/]python3[.\d]*)[\\/]")


def shortened(path: str) -> str:
    """A path from the current folder, or from `~`. Where that would spell out the whole path, only its name."""
    if not os.path.isabs(path):
        return path
    full, here, home = Path(os.path.normpath(path)), Path.cwd(), Path.home()
    shared = [folder for folder in (here, *here.parents) if folder.name and full.is_relative_to(folder)]
    at_home = bool(home.name) and full.is_relative_to(home)
    if at_home and not (here in shared and here.is_relative_to(home)):
        return Path("~", full.relative_to(home)).as_posix()
    if shared:
        return full.relative_to(here, walk_up=True).as_posix()
    return path if not full.name or full.parts[1] in _SYSTEM else full.name


def shortened_program(path: str) -> str:
    """`shortened`, but never a bare name for which the PATH would find another program."""
    short = shortened(path)
    return short if os.path.dirname(short) or path in (short, shutil.which(short)) else f"./{short}"


def _in_text(found: re.Match[str]) -> str:
    path = found[0]
    if not os.path.isdir(Path(*Path(path).parts[:2])):  # It only looks like a path, as in "a /b".
        return path
    if library := _LIBRARY.match(path):
        return path[library.end() :]
    short = shortened(path)
    return os.path.basename(short) if short.startswith("..") else short


def without_paths(text: str) -> str:
    """A message, a traceback or captured output, with each absolute path cut short."""
    for folder, short in ((Path.cwd(), "."), (Path.home(), "~")):
        if " " in str(folder):  # Outside quotation marks, nothing else tells where such a path ends.
            text = text.replace(str(folder), short)
    return _ABSOLUTE.sub(_in_text, text)
