"""Messages between mlecheck and a worker. This file also runs in the worker, on Python 3.9.

They are pickles. NumPy's own pickle of an array names private modules, which moved in NumPy 2, so an array is
written as a call of the public constructor.
"""

import io
import operator
import pickle
from typing import Any

import numpy as np

_PROTOCOL = 5


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return operator.getitem, (np.asarray(value), ())
        if not isinstance(value, np.ndarray):
            return NotImplemented
        order: Any = "F" if value.flags["FNC"] else "C"
        return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes(order)), 0, None, order)


def encode(message: Any) -> bytes:
    """`pickle.load` reads it, with any NumPy from 1.20 on."""
    stream = io.BytesIO()
    _Pickler(stream, _PROTOCOL).dump(message)
    return stream.getvalue()
