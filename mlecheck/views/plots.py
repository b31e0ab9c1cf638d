"""What the record's evidence looks like. Each function gives None where a picture would tell nothing."""

import math
from collections.abc import Collection

import numpy as np

from mlecheck.goodness.empirical import masses
from mlecheck.record.types import Failure, Result, Slice, Sweep
from mlecheck.views.drawing import Plot, Series, Shape
from mlecheck.views.histogram import bars
from mlecheck.views.ranking import LEAST_GAP
from mlecheck.views.words import rough

_FEW_POINTS = 12
_SIGNIFICANCE = 0.02


def slice_plot(cut: Slice | None) -> Plot | None:
    """ℓ along a line, with the answer and the better point marked."""
    points = sorted(point for point in zip(cut.at, cut.loglik, strict=True) if math.isfinite(point[1])) if cut else []
    # Where the better point is a limit, the whole line lies at that limit.
    if cut is None or len({relative for _, relative in points}) < 2:
        return None
    at, loglik = np.transpose(points)
    relative = loglik - loglik.max()
    marks = [Series("rings", "returned", [cut.returned], [np.interp(cut.returned, at, relative)], "returned")]
    if not at[0] <= cut.returned <= at[-1]:
        marks = [Series("line", "returned", [cut.returned] * 2, [relative.min(), 0], "returned, where ℓ is −∞")]
    caption = "The log-likelihood along a line through the answer."
    if cut.better is not None:
        marks.append(Series("dots", "better large", [cut.better], [np.interp(cut.better, at, relative)], "better"))
        caption = "The log-likelihood rises from the answer to the better point."
    # Far lower values nearby would stretch the axis, and hide the difference between the two points.
    depth = -float(min(mark.y[0] for mark in marks))
    near = relative >= (-4 * depth if cut.better is not None and depth else -np.inf)
    curve = Series("line", "curve", at[near].tolist(), relative[near].tolist())
    return Plot(caption, cut.label, "nats from the peak", [curve, *marks])


@np.errstate(all="ignore")
def density_plot(failure: Failure) -> Plot | None:
    """Both densities, over the data."""
    curves = failure.densities
    if curves is None or not curves.at:
        return None
    numbers = [value if isinstance(value, int | float) else math.nan for value in failure.x]
    x = np.array(numbers, dtype=float)
    low, high = max(x.min(initial=np.inf), curves.at[0]), min(x.max(initial=-np.inf), curves.at[-1])
    # A histogram of intervals' lower ends, or of a few values, would mislead.
    if failure.upper is None and low < high < np.inf and (curves.discrete or len(x) > _FEW_POINTS):
        data = bars(*masses(x, failure.weights, failure.censored), low, high, curves.discrete, len(x))
    else:
        data = Series("dots", "data large", x.tolist(), [0.0] * len(x), "data")
    return Plot(
        "Both fits over the data.",
        "x",
        "probability" if curves.discrete else "density",
        [
            data,
            Series("dots" if curves.discrete else "line", "better", curves.at, curves.better, "better"),
            Series("rings" if curves.discrete else "line", "returned", curves.at, curves.returned, "returned"),
        ],
    )


def _cases(sweep: Sweep) -> list[tuple[float, float, bool]]:
    cases = zip(sweep.magnitudes, sweep.gaps, sweep.failed, strict=True)
    return [case for case in cases if math.isfinite(case[0])]


def went_wrong(sweep: Sweep | None) -> set[float]:
    """The magnitudes at which a case failed. An honest refusal is no failure."""
    return {size for size, _, failed in _cases(sweep) if failed} if sweep else set()


def _span(label: str, sizes: Collection[float]) -> str:
    low, high = rough(min(sizes)), rough(max(sizes))
    return f"at {label} {low}" if low == high else f"for {label} from {low} to {high}"


def refused_range(sweep: Sweep | None) -> str:
    """Where the subject refused and was allowed to, in words."""
    sizes = {size for size, gap, failed in _cases(sweep) if math.isnan(gap) and not failed} if sweep else set()
    if sweep is None or not sizes:
        return ""
    return f"It refused some cases {_span(sweep.label, sizes)}. On such data that is honest, and no failure."


def safe_range(sweep: Sweep | None) -> str:
    """Where no failure was seen, in words: the longest run of passes, if it is more than luck."""
    # Cases of one magnitude tend to be variations on one draw, so they count once. A refusal says nothing either way.
    sizes = sorted({size for size, gap, failed in _cases(sweep) if failed or not math.isnan(gap)}) if sweep else []
    if sweep is None or not sizes:
        return ""
    bad = went_wrong(sweep)
    runs: list[list[float]] = [[]]
    for size in sizes:
        if size in bad:
            runs.append([])
        else:
            runs[-1].append(size)
    run = max(runs, key=len)
    # Failures that strike at random also leave runs. This bounds the chance of one as long.
    p_value = len(runs) * math.comb(len(sizes) - len(run), len(bad)) / math.comb(len(sizes), len(bad))
    if bad and p_value > _SIGNIFICANCE:
        return f"It went wrong {_span(sweep.label, bad)}, with no range that is clearly safe."
    return f"No failure seen {_span(sweep.label, run)}."


def sweep_plot(sweep: Sweep | None) -> Plot | None:
    """Each case's gap against what its regime varies."""
    cases = _cases(sweep) if sweep else []
    if sweep is None or len({size for size, _, _ in cases}) < 2:
        return None
    if all(gap <= LEAST_GAP for _, gap, _ in cases) and len({failed for _, _, failed in cases}) == 1:
        return None
    ceiling = 30 * max([LEAST_GAP, *(gap for _, gap, _ in cases if gap < 1e298)])

    def some(shape: Shape, role: str, label: str, chosen: list[tuple[float, float, bool]]) -> Series:
        gaps = [max(gap, LEAST_GAP) if gap < ceiling else ceiling for _, gap, _ in chosen]
        return Series(shape, role, [size for size, _, _ in chosen], gaps, label)

    answered = [case for case in cases if not math.isnan(case[1])]
    caption = "Each case's gap."
    if any(gap < LEAST_GAP for gap in sweep.gaps):
        caption += f" None is drawn below {rough(LEAST_GAP)}."
    if not all(map(math.isfinite, sweep.gaps)):
        caption += " Those that are infinite or missing are at the top."
    return Plot(
        caption,
        sweep.label,
        "gap (nats)",
        [
            some("dots", "better", "within tolerance", [case for case in answered if not case[2]]),
            some("crosses", "failed", "failed", [case for case in cases if case[2]]),
            some("rings", "data", "no answer", [case for case in cases if math.isnan(case[1]) and not case[2]]),
        ],
        log="xy" if min(size for size, _, _ in cases) > 0 else "y",
    )


def _band(sizes: list[float], level: float, replicates: int) -> Series:
    """Where the share of that many replicates falls 95 times in 100, at the nominal level."""
    reach = 1.96 * math.sqrt(abs(level * (1 - level)) / max(replicates, 1))
    outline = [level - reach] * len(sizes) + [min(level + reach, 1)] * len(sizes)
    return Series("area", "data", sizes + sizes[::-1], outline, "95% band")


def study_plot(result: Result) -> Plot | None:
    """A statistical check: the subject beside the reference, on the same samples."""
    study = result.study
    if study is None or not study.sizes:
        return None
    # At a single N, what the subject is compared with is drawn as a level.
    single = len(study.sizes) == 1
    sizes = [study.sizes[0] / 1.5, study.sizes[0] * 1.5] if single else [*map(float, study.sizes)]
    expected, reference = study.expected, study.reference
    if single:
        expected, reference = [*expected, *expected], [*reference, *reference]
    guide = {"coverage": "nominal level", "efficiency": "Cramér–Rao bound"}.get(result.check, "expected rate")
    series = [
        Series("line", "guide", sizes, expected, guide),
        Series("line", "better", sizes, reference, "reference"),
        Series("rings", "returned", study.sizes, study.subject, "subject"),
    ]
    if result.check == "coverage":
        band = _band(sizes, expected[0], study.replicates)
        return Plot("Coverage: how often its intervals hold the truth.", "N", "coverage", [band, *series], log="x")
    caption = f"{result.check.capitalize()}: its error beside the reference's."
    if single:
        return Plot(caption, "N", "root-mean-square error", series, log="x", from_zero=True)
    return Plot(caption, "N", "root-mean-square error", series, log="xy")
