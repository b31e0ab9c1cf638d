"""Numbers, lists and other people's text, as every view writes them."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from mlecheck.record.types import Values

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def inert(text: str) -> str:
    """Text with control characters spelled out, so that it cannot drive a terminal or reorder a page."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """ "a, b and c", with repeats left out."""
    *first, last = dict.fromkeys(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def sentence(text: str) -> str:
    """Text with a full stop. Its first word may be a name, so that keeps its case."""
    return text if text.rstrip().endswith((".", "?", "!")) else f"{text.rstrip()}."


def number(value: Any, digits: int = 6) -> str:
    """A parameter value as Python would read it back. Zeros before the point are never padding."""
    if not isinstance(value, float):
        return str(value)
    return repr(round(value, 0) if 10**digits <= abs(value) < 1e16 else float(f"{value:.{digits}g}"))


def rough(value: float, digits: int = 3) -> str:
    """A magnitude for reading, such as 0.108, 20,000 or 2.5·10⁻⁷."""
    if not math.isfinite(value):
        return str(value).replace("inf", "∞")
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if -3 <= int(exponent) < 5:
        return f"{float(f'{mantissa}e{exponent}'):,.12g}"
    power = "10" + str(int(exponent)).translate(_RAISED)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}·{power}"


def abridged(values: Any, most: int) -> str:
    """Data in full precision, cut after about `most` numbers."""
    if not isinstance(values, list | tuple):
        return str(values)
    width = len(values[0]) if values and isinstance(values[0], list) else 1
    rows = max(most // max(width, 1), 1)
    rest = [f"… {len(values) - rows:,} more"] if len(values) > rows else []
    return f"[{', '.join([*(abridged(value, most) for value in values[:rows]), *rest])}]"


def entries(values: Values) -> dict[str, Any]:
    """Each number in a set of parameters, under a name such as `cov[0,1]`."""

    def walk(value: Any, index: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Any]]:
        if isinstance(value, list):
            for place, item in enumerate(value):
                yield from walk(item, (*index, place))
        else:
            yield index, value

    return {
        name + (f"[{','.join(map(str, index))}]" if index else ""): item
        for name, value in values.items()
        for index, item in walk(value, ())
    }


def contrasted(first: Any, second: Any) -> tuple[str, str]:
    """Two numbers with digits enough to tell them apart, unless only rounding does."""
    digits = 6
    if isinstance(first, float) and isinstance(second, float) and first != second:
        apart = abs(first - second) / max(abs(first), abs(second))
        if 1e-15 < apart < 1:
            digits = max(digits, 2 - math.floor(math.log10(apart)))
    return number(first, digits), number(second, digits)


def aligned(rows: Iterable[Iterable[str]]) -> list[str]:
    """A table as lines of plain text."""
    table = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in table]
