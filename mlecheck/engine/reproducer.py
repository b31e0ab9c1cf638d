"""A script that shows a failure without mlecheck."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Trial
from mlecheck.engine.examiner import Examiner
from mlecheck.numerics.types import Params


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))})"
    array = np.asarray(value)
    text = repr(array.tolist()).replace("inf", "np.inf").replace("nan", "np.nan")
    typed = f", dtype={array.dtype.name!r}" if array.dtype.name not in ("float64", "bool") or "True" in text else ""
    typed += ", order='F'" if array.flags["FNC"] else ""
    if not array.size:
        return f"np.zeros({array.shape}{typed})"
    return f"np.array({text}{typed})" if array.ndim else text


def _call(examiner: Examiner, case: Case) -> tuple[list[str], str]:
    """The lines that define the arguments, and the call."""
    arrays, keywords = case.arguments, examiner.keywords_for(case)
    lines = [f"{name} = {_literal(value)}" for name, value in (arrays | keywords).items()]
    return lines, f"fit({', '.join([*arrays, *(f'{name}={name}' for name in keywords)])})"


def _comparison(trial: Trial, better: Params) -> list[str]:
    """Both log-likelihoods by scipy.stats, where it has the density and the data is plain enough."""
    peer, sample = trial.model.scipy, trial.case.sample
    if peer is None or sample.two_sided or sample.y is not None or trial.reply.changed:
        return [f"# A higher likelihood is at {_literal(better)}"]
    density = f"model.{'logpmf' if trial.model.support.discrete else 'logpdf'}(x.astype(float))"
    if sample.censored is not None:
        density = f"np.where(censored, model.logsf(x), {density})"
    total = f"np.sum({density})" if sample.weights is None else f"np.dot(weights[weights > 0], {density}[weights > 0])"
    points = {"returned": peer.keywords(trial.point), "better": peer.keywords(better)}
    return [
        "from scipy import stats",
        *(f"{name} = {_literal(point)}" for name, point in points.items()),
        "for params in returned, better:",
        f"    model = stats.{peer.name}(**params)",
        f"    print('log-likelihood', {total}, 'at', params)",
    ]


def reproducer(examiner: Examiner, trial: Trial, better: Params | None, earlier: Sequence[Case]) -> str:
    lines = ["import numpy as np", examiner.subject.definition()]
    for case in earlier:
        arguments, call = _call(examiner, case)
        lines += [*arguments, f"{call}  # An earlier call."]
    arguments, call = _call(examiner, trial.case)
    lines += [*arguments, f"print({call})"]
    lines += [f"print({name})  # No longer what was passed." for name in trial.reply.changed]
    return "\n".join(lines + (_comparison(trial, better) if better else []))
