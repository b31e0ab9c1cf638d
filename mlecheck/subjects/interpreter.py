"""A Python process that runs `serve.py`: our own Python, or another that the user names."""

import os
import pickle
import shutil
import sys
from pathlib import Path
from typing import Any

from mlecheck.errors import UsageError
from mlecheck.subjects.process import Process
from mlecheck.subjects.subject import Reply
lazy from mlecheck.subjects.wire import encode

START_UP = 600.0  # Seconds allowed for loading the subject.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}  # Workers side by side would fight.
# These would show another Python our libraries in place of its own.
_SEARCH_PATHS = ("PYTHONPATH", "PYTHONHOME", "PYTHONPLATLIBDIR", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__")
# It imports this folder as the package _mlecheck. The first lines can be read by any Python.
_BOOT = """import sys, types
if sys.version_info < (3, 9):
    sys.exit("It is Python %d.%d." % sys.version_info[:2])
sys.path[:] = filter(None, sys.path)
package = sys.modules["_mlecheck"] = types.ModuleType("_mlecheck")
package.__path__ = [sys.argv[1]]
import numpy
if [int(part) for part in numpy.__version__.split(".")[:2]] < [1, 20]:
    sys.exit("It has NumPy %s." % numpy.__version__)
__import__("_mlecheck.serve").serve.main()
"""


class Lost(Exception):
    """The process hung or died."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def find_python(python: str | os.PathLike[str] | None) -> str | None:
    """The program that a path, a name on the PATH or an environment's folder stands for."""
    if python is None:
        return None
    given = os.path.expanduser(python)
    folders = os.pathsep.join(os.path.join(given, folder) for folder in ("bin", "Scripts", ""))
    found = shutil.which("python", path=folders) if os.path.isdir(given) else shutil.which(given)
    if not found:
        raise UsageError(f"there is no Python at {given!r}. Give --python the path of one, such as .venv/bin/python")
    return os.path.abspath(found)  # Links are not followed, since that would leave a virtual environment.


class Interpreter(Process):
    def __init__(self, python: str | None) -> None:
        self._python = python or sys.executable
        env = {name: value for name, value in os.environ.items() if not (python and name in _SEARCH_PATHS)}
        try:
            super().__init__([self._python, "-u", "-c", _BOOT, str(Path(__file__).parent)], _ONE_THREAD | env)
        except OSError as error:
            raise UsageError(f"cannot run {self._python}: {error.strerror}") from None

    def ask(self, seconds: float, *request: Any) -> tuple[Any, str | None]:
        """Call a method of the server. Returns its result, and the error if it raised one."""
        message = encode(request)
        try:
            with self.within(seconds):
                self.stdin.write(message)
                self.stdin.flush()
            while True:
                with self.within(seconds):
                    if (answer := pickle.load(self.stdout)) is not None:
                        return answer
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            hung = Reply("hung", message=f"gave no answer within {seconds:g} s")
            reply = hung if self.timed_out else Reply("died", message=self.fate())
            reply.output = self.output()
            raise Lost(reply) from None

    def prepare(self, *request: Any, name: str = "the library") -> Any:
        """A request that comes before any fit, so that whatever goes wrong is a `UsageError`."""
        try:
            result, error = self.ask(START_UP, *request)
        except Lost as lost:
            result, error = None, f"{name} {lost.reply.message} while it was being imported\n{lost.reply.output}"
        if error is not None:
            raise UsageError(error.strip())
        return result

    def versions(self) -> dict[str, str]:
        """Those of its Python and NumPy, as a record names them."""
        try:
            found, _ = self.ask(START_UP, "versions")
        except Lost as lost:
            why = lost.reply.output.strip().rpartition("\n")[2] or f"It {lost.reply.message}."
            raise UsageError(
                f"{self._python} cannot run the subject, which needs Python 3.9 and NumPy 1.20, or later. {why}"
            ) from None
        return {f"subject's {name}": version for name, version in found.items()}
