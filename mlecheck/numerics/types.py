"""Names for the types that every layer shares."""

from typing import Any, TypeAlias

# A NumPy array, a NumPy scalar, a float or a `Precise` array: one formula serves them all.
Array: TypeAlias = Any
Params: TypeAlias = dict[str, Array]
Size: TypeAlias = int | tuple[int, ...]
