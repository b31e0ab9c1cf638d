"""Picking a model's data out of a table, by the arguments and keywords that the model declares."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from mlecheck.core.kinds.ordered import Ordered
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array
from mlecheck.picking.assignments import assignments
from mlecheck.picking.named_arrays import named_arrays
from mlecheck.picking.picked import Picked
from mlecheck.picking.source import Source
from mlecheck.subjects import targets
from mlecheck.tables.layout import Dialect
from mlecheck.views.words import inert

_DELIMITERS = {"tab": "\t", "space": " "}  # Any other stands for itself.
# The options that name one column, and the argument or keyword that each fills.
_ROLES = {"response": "y", "observed": "censored"} | {
    name: name for name in ("weights", "censored", "upper", "entry", "offset", "groups")
}


@dataclass
class Request:
    """The options that say which data to take, with those of `_ROLES` that were given under `named`."""

    table: IO[bytes]
    named: dict[str, str]
    columns: tuple[str, ...] = ()
    no_intercept: bool = False
    factors: tuple[str, ...] = ()
    z: tuple[str, ...] = ()
    no_z_intercept: bool = False
    window: tuple[float, float] | None = None
    constants: str | None = None
    fixed: str | None = None
    penalty: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    missing: tuple[str, ...] = ()
    all_rows: bool = False

    @property
    def dialect(self) -> Dialect:
        delimiter = _DELIMITERS.get(self.delimiter or "", self.delimiter)
        return Dialect(delimiter, self.decimal, self.skip, self.missing, self.header, self.all_rows)


def _require_roles(model: Model, request: Request) -> None:
    """Refuse options that the model has no use for, or lacks, before the table is read."""
    named = request.named
    if "y" in model.arguments and "response" not in named:
        raise UsageError(f"{model.name} is a regression: name its --response")
    if "y" not in model.arguments and "response" in named:
        raise UsageError(f"{model.name} is not a regression, so it takes no --response")
    if "groups" in model.arguments and "groups" not in named:
        raise UsageError(f"{model.name} needs --groups, a column that labels each row's group")
    if {"censored", "observed"} <= named.keys():
        raise UsageError("give --censored or --observed, not both")


def _unnamed_columns(model: Model, source: Source, others: Sequence[int]) -> list[int]:
    """The data's columns, when the user has not named them."""
    table, regression = source.table, "y" in model.arguments
    free = [place for place in range(len(table.names)) if place not in others]
    places = [place for place in free if place in table.numeric or place in source.orders]
    if not places and len(free) == 1 and not regression:
        places = free
    counters = [place for place in places if len(free) > 1 and table.counts_rows(place)]
    if not regression and (counters or not (places if model.support.ndim else len(places) == 1)):
        choices = ", ".join(repr(table.names[place]) for place in (places if places[1:] else free)[:20])
        if model.support.ndim:
            raise UsageError(f"name the columns for {model.name} with --columns, from {choices}")
        raise UsageError(
            f"{model.name} is fitted to one column, with a value on each line. Choose it with --column, from {choices}"
        )
    if places and len(table.names) > 1:
        source.notes.append(f"the data is taken from {', '.join(repr(table.names[place]) for place in places)}")
    if regression and (unused := [repr(table.names[place]) for place in free if place not in places]):
        source.notes.append(f"{', '.join(unused)} left out: text is used only if --predictors names it")
    return places


def _require_rows(model: Model, source: Source, places: Sequence[int], roles: dict[str, int]) -> None:
    """Refuse to leave out rows where that would change the meaning of the rest."""
    source.require_no_gap(model)
    ends = [*([roles["response"]] if "response" in roles else places), roles["upper"]] if "upper" in roles else []
    for place in filter(source.has_empty_cells, ends):
        raise UsageError(
            f"an empty cell in {source.names[place]!r} could be a missing value or an open end. "
            "Write inf or -inf for an open end, or remove the row"
        )
    for role, place in roles.items():
        if _ROLES[role] == "censored" and source.has_empty_cells(place) and not np.ptp(source[place]):
            raise UsageError(
                f"{source.names[place]!r} has one flag and empty cells, which may stand for the other. Fill them in"
            )


def _censored(role: str, source: Source, place: int) -> Array:
    flags = source[place]
    if flags.max() == 2 and np.isin(flags, (1, 2)).all():
        source.notes.append(f"{source.names[place]!r} is read as R's survival codes it: 1 is censored, 2 an event")
        return 2 - flags
    # What is no flag stays as it is, so that the error shows the cell.
    return np.where(np.isin(flags, (0, 1)), 1 - flags, flags) if role == "observed" else flags


def _add_column(picked: Picked, keyword: str, place: int) -> None:
    source = picked.source
    picked.keywords[keyword], picked.columns[keyword] = source[place], [source.names[place]]
    if labelled := source.factor(place):
        picked.levels[keyword] = labelled.levels


def _add_matrix(picked: Picked, keyword: str, places: Sequence[int], intercept: bool, has_level: bool) -> None:
    """`has_level` says that the model has a constant of its own, so that each factor needs a baseline."""
    source = picked.source
    columns = [("intercept", np.ones(len(source.columns.lines)))] if intercept else []
    for place in places:
        if labelled := source.factor(place):
            columns += labelled.dummies(baseline=has_level).items()
            if has_level:
                picked.baselines[labelled.name] = labelled.levels[0]
            has_level = True
        else:
            columns.append((source.names[place], source[place]))
    if not columns:
        raise UsageError("there is no predictor. Name some with --predictors")
    picked.columns[keyword] = [name for name, _ in columns]
    picked.keywords[keyword] = np.column_stack([values for _, values in columns])


def _require_order(model: Model, source: Source, place: int) -> None:
    """The alphabet puts high before low, so it cannot order the classes of an ordinal model."""
    labelled = source.factor(place)
    if labelled and any(isinstance(kind, Ordered) for kind in model.parameters.values()):
        numbered = all(level.lstrip("-").isdecimal() for level in labelled.levels)
        if not numbered and len(source.orders.get(place, [])) < len(labelled.levels):
            example = f"{labelled.name}={','.join(labelled.levels[:10])}"
            raise UsageError(f"{model.name} needs every class in order, lowest first. Rearrange --factor {example!r}")


def _for_model(model: Model, request: Request, source: Source, x: list[int], z: list[int]) -> Picked:
    picked = Picked(source)
    if "y" in model.arguments:
        wanted = getattr(model, "intercept", True)
        intercept = wanted and not request.no_intercept
        _add_matrix(picked, "x", x, intercept, has_level=intercept or not wanted)
        _require_order(model, source, source.table.find(request.named["response"]))
    elif model.support.ndim:
        _add_matrix(picked, "x", x, intercept=False, has_level=False)
    else:
        _add_column(picked, "x", x[0])
    if z:
        constant = any(not np.ptp(source[place]) for place in z)
        intercept = not (request.no_z_intercept or constant)
        _add_matrix(picked, "z", z, intercept, has_level=intercept or constant)
    for role, key in request.named.items():
        place = source.table.find(key)
        _add_column(picked, _ROLES[role], place)
        if _ROLES[role] == "censored":
            picked.keywords["censored"] = _censored(role, source, place)
    return picked


def _from_columns(models: Sequence[Model], request: Request, source: Source) -> list[Picked]:
    model = models[0]
    regression = "y" in model.arguments
    keys = source.split(request.columns) if regression or model.support.ndim else list(request.columns)
    if len(keys) > 1 and not (regression or model.support.ndim):
        raise UsageError(f"{model.name} is fitted to one column, but --column is given {len(keys)} times")
    z_keys = source.split(request.z)
    source.open([*keys, *z_keys, *request.named.values()], request.factors)
    roles = {role: source.table.find(key) for role, key in request.named.items()}
    z = [source.table.find(key) for key in z_keys]
    x = [source.table.find(key) for key in keys] or _unnamed_columns(model, source, list(roles.values()))
    # Groups may also be a predictor, and so may the time of entry or the offset.
    apart = [*x, *(place for role, place in roles.items() if role not in ("groups", "entry", "offset"))]
    if len(set(apart)) < len(apart):
        raise UsageError("one column is given two parts. Name each column once")
    text = [*x, *z] if regression else []
    if all(one.support.discrete and one.support.high < np.inf and not one.support.ndim for one in models):
        text.append(roles["response"] if regression else x[0])  # Classes.
    labels = [roles["groups"]] if "groups" in roles else []
    if set(labels) & set(text):
        source.notes.append(f"{source.names[labels[0]]!r} labels the groups, so as a predictor it becomes dummies")
    source.read([*x, *z, *roles.values()], text, labels)
    for one in models:
        _require_rows(one, source, x, roles)
    return [_for_model(one, request, source, x, z) for one in models]


def pick(models: Sequence[Model], **options: Any) -> list[Picked]:
    """The same rows for each of some models that take data of one form."""
    named = {role: key for role in _ROLES if (key := options.pop(role, None)) is not None}
    request = Request(**options, named=named)
    for model in models:
        _require_roles(model, request)
    shared = {
        "window": request.window,
        "fixed": request.fixed and assignments(request.fixed, "--fixed", entries=True),
        "penalty": request.penalty and targets.load(request.penalty),
    }
    source = Source(request.table, request.dialect)
    if "x" in models[0].arguments:
        if request.constants:
            raise UsageError(f"--constants is for a model of your own, and {models[0].name} takes none")
        chosen = _from_columns(models, request, source)
    else:
        if unused := [*named, *(["z"] if request.z else []), *(["factor"] if request.factors else [])]:
            raise UsageError(f"{models[0].name} takes no --{unused[0]}: its columns are named as in its own data")
        chosen = [named_arrays(models[0], source, request.columns, request.constants)]
    for picked in chosen:
        picked.keywords |= {name: value for name, value in shared.items() if value}
    for note in dict.fromkeys(source.notes):
        print(inert(f"Note: {note}."), file=sys.stderr)
    return chosen


@dataclass
class TableFile:
    """A table that is read once its model is known."""

    path: str | os.PathLike[str]
    options: dict[str, Any] = field(default_factory=dict)  # Those of `pick`.

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def pick(self, model: Model) -> Picked:
        try:
            with open(self.path, "rb") as table:
                return pick([model], table=table, **self.options)[0]
        except OSError as error:
            raise UsageError(f"cannot read {os.fspath(self)}: {error.strerror}") from None
