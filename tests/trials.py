"""Trials made by hand, so that a check can be shown one answer whose gap is known."""

import numpy as np

from mlecheck.cases.case import admit, usual_dtype
from mlecheck.checks.registry import CHECKS
from mlecheck.checks.trial import Standard, Trial
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.subjects.answer import Reader
from mlecheck.subjects.subject import Reply

# 50 values with mean 3 and sd 2, whose tolerance is 0.0101.
X = np.tile([1.0, 5.0], 25)
BEST = {"mean": 3.0, "sd": 2.0}


def short_by(gap):
    """An answer on X. A mean that is d standard errors off loses d²/2 nats."""
    return BEST | {"mean": 3 + 2 * np.sqrt(2 * gap / 50)}


def case_of(x=X, family="normal", fixed=None, dtype=None, **columns):
    family, x = get_model(family), np.asarray(x, dtype=float)
    fixed = {name: np.asarray(value, dtype=float)[()] for name, value in (fixed or {}).items()}
    return admit(family, Data(x, x.ndim - 1, **columns), fixed, dtype or usual_dtype(family))


def trial_of(answer, case=None, **rest):
    """`answer` is a mapping, or a `Reply` that holds none."""
    case = case or case_of()
    reply = answer if isinstance(answer, Reply) else Reply("answered", answer)
    read = Reader(case.model).read(reply.value) if reply.outcome == "answered" else None
    standard = Standard(**{name: rest.pop(name) for name in ("strict", "may_refuse") if name in rest})
    return Trial(case, reply, read, standard, np.random.default_rng(0), **rest)


def verdict(name, trial):
    """What a check makes of a trial: fail, warn or pass, or None if it does not apply."""
    if not CHECKS[name].applies(trial):
        return None
    fault = CHECKS[name].judge(trial)
    return fault.severity if fault else "pass"
