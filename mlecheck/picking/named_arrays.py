"""The data of a user's own model, picked out of a table in the form in which its simulator returns it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.numerics.types import Array
from mlecheck.picking.assignments import assignments
from mlecheck.picking.picked import Picked
from mlecheck.picking.source import Source


def _shaped(source: Source, places: Sequence[int], name: str, example: Any) -> Array:
    """Columns as a number, a vector or a matrix, whichever the example is."""
    axes = np.ndim(example)
    if axes > 2:
        raise UsageError(f"{name} has {axes} axes, which a table cannot hold. Use --constants, or Python")
    if axes == 2 and places:
        return np.column_stack([source[place] for place in places])
    if len(places) != 1:
        choices = ", ".join(map(repr, source.names[:20]))
        raise UsageError(f"choose the column for {name} with --column, from {choices}")
    values = source[places[0]]
    if not axes and np.ptp(values):
        raise UsageError(f"{name} is one number, but the column {source.names[places[0]]!r} varies")
    return values if axes else values[0]


def _one_array(model: Model, source: Source, columns: Sequence[str], example: Any) -> Picked:
    keys = source.split(columns)
    source.open(keys, ())
    places = [source.table.find(key) for key in keys] or source.table.numeric
    names = [source.names[place] for place in places]
    if not keys and len(source.names) > 1:
        source.notes.append(f"the data is taken from {', '.join(map(repr, names))}")
    source.read(places)
    source.require_no_gap(model)
    return Picked(source, {"x": _shaped(source, places, model.name, example)}, {"x": names})


def _example(model: Model) -> Any:
    """A simulated data set, which shows the names and the shapes of the model's arrays."""
    rng = np.random.default_rng(0)
    typical = model.draw_at(0.5, rng, 1)
    with np.errstate(all="ignore"):
        (example,) = model.call_arguments(model.simulate(rng, 40, typical)).values()
    return example


def named_arrays(model: Model, source: Source, columns: Sequence[str], constants: str | None) -> Picked:
    """Each array is the column of its name, unless `columns` has such as `choice=response` or `items=a,b,c`."""
    example = _example(model)
    typed = assignments(constants, "--constants") if constants else {}
    names = list(example) if isinstance(example, dict) else []
    renamed = {name: source.split([rest]) for name, _, rest in (one.partition("=") for one in columns)} if names else {}
    if strangers := [name for name in (*typed, *renamed) if name not in names]:
        raise unknown(
            f"part of {model.name}'s data", strangers[0], names, f"Its parts are: {', '.join(names) or 'one array'}"
        )
    if not names:
        return _one_array(model, source, columns, example)
    data = {name: np.array(value, dtype=float)[()] for name, value in typed.items()}
    keys = {name: [key or name for key in renamed.get(name, [name])] for name in names if name not in data}
    source.open([key for name, some in keys.items() if np.ndim(example[name]) for key in some], ())
    # Arrays that are simulated with one length share their rows. The longest are read last, and are those counted.
    by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for name, some in keys.items():
        try:
            by_length[len(example[name]) if np.ndim(example[name]) else 0][name] = list(map(source.table.find, some))
        except UsageError as error:
            remedy = f"--column {name}=COLUMN" if np.ndim(example[name]) else f"--constants {name}=VALUE"
            raise UsageError(f"{model.name} needs {name}: {error} Or pass {remedy}") from None
    if not by_length:
        raise UsageError("--constants gives all of the data, so nothing is read from the table")
    for _, arrays in sorted(by_length.items()):
        source.read([place for places in arrays.values() for place in places])
        source.require_no_gap(model)
        data |= {name: _shaped(source, places, name, example[name]) for name, places in arrays.items()}
    return Picked(source, {"x": {name: data[name] for name in names}}, {"x": list(keys)})
