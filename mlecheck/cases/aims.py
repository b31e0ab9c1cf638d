"""Plans that aim at particular numbers: sizes, dimensions, estimates and values at which code may change path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Draft, Unsuitable
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes.sizes import LARGE
from mlecheck.cases.regimes.values import FAR_ENDS, OUTLIERS
from mlecheck.cases.scope import Scope, overlap
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model

AIMING = ("ordinary", "large-n", "shape")  # The regimes that aim at sizes, dimensions and estimates.
# Tried on any code: blocks that divide these sizes, and the values at which families have special cases.
_BLOCKS = (1000, 1024, 4096, 10_000)
_SPECIAL = (0.0, 0.5, 1.0, 2.0)
_FEWEST_BLOCK = 4  # Smaller whole numbers are in all code, and the regimes draw them often.
_MOST_DIMENSIONS = 65
_LONGEST = 2**18
_LEAST_COUNT, _ROWS_PER_COUNT = 100, 6
_MANY_COLUMNS, _LEAST_CELLS = 16, 10_000
_SAMPLES_OF_A_DIMENSION = 4  # The last categories of one sample may well be empty.
_BAND = (1e-3, 0.1)
_FARTHEST = 1e4  # In scales, for a value that the data cannot be moved to.


def drawn_range(model: Model, name: str, extreme: bool) -> tuple[float, float]:
    """The range of a scalar parameter's true values."""
    rng = np.random.default_rng(0)
    ends = [model.draw(dict.fromkeys(model.parameters, end), rng, model.dims[0], extreme)[name] for end in (0.0, 1.0)]
    return float(min(ends)), float(max(ends))


def _sizes(plan: Plan, numbers: Sequence[float]) -> list[Plan]:
    """Each whole number as N, with one more, one fewer and its double."""
    (regime,), model, scope = plan.regimes, plan.model, plan.scope
    low, high = overlap(regime.sizes(model, scope) if regime.sizes else model.sizes, scope.sizes) or (1, 0)
    blocks = [int(number) for number in numbers if number >= _FEWEST_BLOCK and number % 1 == 0]
    sizes = {n for block in blocks for n in (block - 1, block, block + 1, 2 * block, 2 * block + 1)}
    if regime.costly:
        sizes |= {block + extra for block in _BLOCKS for extra in (0, 1)}
    sizes = {n for n in sizes if low <= n <= high}
    # One case goes past the usual sizes, if an integer in the code lies there and the reference is quick.
    if regime.costly and not (scope.sizes or model.size_limit or model.multimodal):
        sizes.update(sorted(n + 1 for n in numbers if isinstance(n, int) and high <= n <= _LONGEST)[-1:])
    # The fewest columns keep a short data set from being hard in a second way.
    few_columns = replace(plan, recipe=plan.recipe._replace(dim=0))
    plans = []
    for n in sorted(sizes) if not model.few_sizes else ():
        plans.append(replace(few_columns, n=n))
        # In long data, a row that is left over from the blocks matters only if it is far out.
        if n - 1 in (*blocks, *_BLOCKS) and n > _LEAST_COUNT and FAR_ENDS.applies(model):
            far_out = replace(plans[-1], steps={OUTLIERS.name: FAR_ENDS}).crossed_with(OUTLIERS)
            plans += [far_out] if far_out else []
    return plans


def _lengthened(plan: Plan, numbers: Sequence[float]) -> list[Plan]:
    """Each step at its two ends on long data, if the code has a number that could count rows, ties or flags."""
    model, scope, crossed = plan.model, plan.scope, plan.crossed_with(LARGE)
    counts = [number for number in numbers if isinstance(number, int) and _LEAST_COUNT <= number <= scope.largest]
    if not counts or not crossed or model.multimodal or model.size_limit or scope.sizes:
        return []
    n, name = min(_ROWS_PER_COUNT * max(counts), scope.largest), plan.regimes[0].name
    long = replace(crossed, n=n, recipe=plan.recipe._replace(dim=TOP // 4))
    steps = dict.fromkeys(plan.regimes[0].choices(widened=False) if n > model.sizes[1] else ())
    return [replace(long, steps={name: step}, hardness={name: end}) for step in steps for end in (0.0, 1.0)]


def _dimensions(plan: Plan, numbers: Sequence[float]) -> list[Plan]:
    model = plan.model
    most = _MOST_DIMENSIONS if model.max_dim >= 30 else model.max_dim if model.dims[1] > 1 else 0
    low, high = overlap((model.dims[1] + 1, most), plan.scope.dims) or (1, 0)
    dims = {int(number) + extra for number in numbers if number % 1 == 0 for extra in (0, 1)}
    return [replace(plan, dim=dim) for dim in sorted(dims) if low <= dim <= high]


def _estimates(plan: Plan, numbers: Sequence[float], rng: Generator) -> Iterator[Plan]:
    """Each number as the estimate of each scalar parameter that can take it, just above it and just below.

    A small number in the code may be the width of a band about another, so some estimates miss by a little less.
    """
    model, extreme = plan.model, "shape" in plan.ingredients
    widths = [number for number in numbers if _BAND[0] <= number <= _BAND[1]]
    longest = replace(plan, recipe=plan.recipe._replace(size=TOP))  # Where a small error costs most.
    for name, kind in model.parameters.items():
        if kind.ndim:
            continue
        (low, high), usual = drawn_range(model, name, extreme), drawn_range(model, name, False)
        for number in sorted({*numbers, *(() if kind.rescales else _SPECIAL)}):
            if low <= number <= high and not (extreme and usual[0] <= number <= usual[1]):
                for side in (-1, 1):
                    miss = log_uniform(rng.random(), 0.003, 0.03) * (abs(number) or 1.0)
                    if widths and rng.random() < 0.5:
                        miss = 0.8 * rng.choice(widths) * min(abs(number) or 1.0, 1.0)
                    yield replace(longest, truth={name: np.float64(number + side * miss)})


def _holding(plan: Plan, number: float) -> Plan:
    def hold(draft: Draft) -> None:
        variable = draft.choose_variable(lambda variable: bool(variable.support.within(np.array(number))))
        # The number takes the place of the value furthest out, where mistreating it changes the estimate most.
        column = variable.values(draft.sample).reshape(draft.sample.n, -1)[:, 0]
        row = np.abs(column - np.median(column)).argmax()
        value = column[row]
        if variable.shifts:
            draft.transform(variable, number - value, 1.0)
        elif variable.rescales and number * value > 0:
            draft.transform(variable, 0.0, number / value)
        elif abs(number - value) > _FARTHEST * variable.spread(draft.sample):
            raise Unsuitable
        values = variable.values(draft.sample).copy()
        values.reshape(len(values), -1)[row, 0] = number
        draft.alter(variable, variable.support.tidy(values))

    return replace(plan, regimes=(replace(plan.regimes[0], steps=(Step(Stage.OUTLIERS, hold),)),))


def big_table(model: Model, scope: Scope, numbers: Sequence[float], seed: int) -> Case | None:
    """A case with many rows and many columns, if an integer in the code could count its cells or its bytes."""
    columns = overlap((_MANY_COLUMNS, model.max_dim), scope.dims) if model.max_dim >= _MANY_COLUMNS else None
    counts = [number for number in numbers if isinstance(number, int) and number >= _LEAST_CELLS]
    if not (columns and counts) or model.multimodal or model.size_limit:
        return None
    plan = Plan.middling(model, scope).crossed_with(LARGE)
    rows = min(max(counts) // columns[0] + 1, scope.largest)
    return replace(plan, n=rows, dim=columns[0], salt=seed, steered=True).case() if plan else None


def draw_aimed(
    model: Model, regime: Regime, scope: Scope, numbers: Sequence[float], most: int, seed: int
) -> Iterator[Case]:
    """At most so many cases, each aimed at one of the `numbers` in a way that belongs to this regime."""
    rng = np.random.default_rng(seed)
    plan = replace(Plan.middling(model, scope, regime), steered=True)
    plans: list[Plan] = []
    if regime.name in ("ordinary", "large-n"):
        plans += _sizes(plan, numbers)
    if regime.name in ("ordinary", "shape"):
        plans += _estimates(plan, numbers, rng)
    if regime.name == "shape":
        plans += _SAMPLES_OF_A_DIMENSION * _dimensions(plan, numbers)
    if regime.name == "outliers":
        plans += [_holding(plan, number) for number in numbers if number == 0 or 1e-9 <= abs(number) <= 1e6]
    if regime.steps and regime.name not in ("ordinary", "large-n"):
        plans += _lengthened(plan, numbers)
    for index in sorted(rng.permutation(len(plans))[:most]):  # In order, so that sizes ascend.
        parameters = tuple(rng.integers(TOP + 1, size=len(model.parameters)).tolist())
        recipe = plans[index].recipe._replace(parameters=parameters)
        if case := replace(plans[index], recipe=recipe, salt=int(rng.integers(2**32))).case_on_target():
            yield case
