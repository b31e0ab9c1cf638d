"""The settings under which the engine computes."""

import contextlib
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits


@contextlib.contextmanager
def own_arithmetic() -> Iterator[None]:
    """No floating-point warnings, and one thread: on small matrices and busy cores, more are five times slower."""
    with np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        yield
