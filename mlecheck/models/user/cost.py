"""How the work of a user's likelihood grows with the data. It is counted, not timed, so that a seed gives one run."""

import sys
import threading
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

SIZES = (100, 400)  # The work at these two is compared.


class Cost(NamedTuple):
    """The powers of n with which the passes through Python's loops, and the memory, grow."""

    loops: int = 0
    memory: int = 1


def _passes(call: Callable[[], object]) -> int:
    """How many times a call starts a Python function or goes round a loop."""
    monitoring, count, thread = sys.monitoring, 0, threading.get_ident()

    def counted(*where: Any) -> None:
        nonlocal count
        count += threading.get_ident() == thread

    tool = next(tool for tool in (4, 3, 5, 2, 1, 0) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, "mlecheck")
    try:
        for event in (monitoring.events.JUMP, monitoring.events.PY_START):
            monitoring.register_callback(tool, event, counted)
        monitoring.set_events(tool, monitoring.events.JUMP | monitoring.events.PY_START)
        call()
    finally:
        monitoring.free_tool_id(tool)
    return count


def _peak_memory(call: Callable[[], object]) -> int:
    users_own = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        call()
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not users_own:
            tracemalloc.stop()


def measure(small: Callable[[], object], large: Callable[[], object], ratio: float) -> Cost:
    """The cost of a function, from its calls on data of the two `SIZES`, whose lengths are in this ratio."""
    ratio, added = max(ratio, SIZES[1] / SIZES[0]), SIZES[1] - SIZES[0]
    small()  # A first call may import and compile, so it is not counted.
    large()
    few, many = _passes(small), _passes(large)
    loops = 0
    if many - few >= added / 4:
        loops = 2 if many > 2 * ratio * few and many > SIZES[1] ** 2 / 8 else 1
    low, high = _peak_memory(small), _peak_memory(large)
    return Cost(loops, 2 if high > 1.5 * ratio * low and high > 4 * SIZES[1] ** 2 else 1)
