"""A fit's data, kept for what is computed later. The user may meanwhile reuse the arrays."""

from mlecheck.core.data import COLUMNS, Data
from mlecheck.errors import UsageError

_MOST_COPIED = 20_000  # Past this, a copy would take longer than a closed-form fit.
_SAMPLED = 101


def _sampled_values(data: Data) -> list[bytes]:
    return [column.flat[:: column.size // _SAMPLED | 1].tobytes() for column in data.columns().values()]


class Kept:
    """Small data is copied. Of large data a hundred values are remembered, so that a change is an error."""

    def __init__(self, data: Data) -> None:
        self._data, self._seen = data, None if data.x.size <= _MOST_COPIED else _sampled_values(data)
        if self._seen is None:
            for name in COLUMNS:
                if (column := getattr(data, name)) is not None:
                    setattr(data, name, column.copy())

    @property
    def data(self) -> Data:
        if self._seen is not None and self._seen != _sampled_values(self._data):
            raise UsageError("the data has changed since it was fitted. Fit a copy, or ask for this before changing it")
        return self._data
