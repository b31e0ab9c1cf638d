"""Ending every process that a subject started.

A daemon leaves its parent and its session, but it keeps its environment. So each subject gets a variable with a
name of its own, the marker. As a script, this file waits on a pipe from mlecheck, and so acts even if mlecheck is
killed outright.
"""

import contextlib
import sys

lazy import psutil


def _started_by(marker: str, pid: int | None) -> set[psutil.Process]:
    found = set()
    for other in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):  # It has ended, or is another user's.
            process = psutil.Process(other)
            if other == pid or marker in process.environ():
                found |= {process, *process.children(recursive=True)}
    return found


def end_all(marker: str, pid: int | None) -> None:
    """Kill the process `pid`, those that carry the marker, and their descendants."""
    killed: set[psutil.Process] = set()
    while alive := _started_by(marker, pid) - killed:  # One may have forked in the meantime.
        for process in alive:
            with contextlib.suppress(psutil.Error):
                process.kill()
        killed |= alive


if __name__ == "__main__":
    _, marker, pid, *sys.path = sys.argv
    sys.stdin.read()
    end_all(marker, int(pid))
