"""Names for the types that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's scalars and the high-precision `Precise` array answer to the same operators and ufuncs, and pass as one.
type Array = NDArray[Any]
type Number = Array | float
type Flags = Array | np.bool | bool  # One truth value, or one for each problem of a batch.
type Params = dict[str, Any]  # A `Number` for each parameter, by name.
type Size = int | tuple[int, ...]
