"""Fitters from old releases and from libraries with no adapter, for `--command`: python serve.py NAME"""

import json
import sys

import numpy as np


def trapezoid(x):
    from scipy import stats

    return dict(zip(("c", "d", "loc", "scale"), stats.trapezoid.fit(x), strict=True))


def weibull(x, upper=None):
    from lifelines import WeibullFitter

    if upper is None:
        model = WeibullFitter().fit(x)
    else:
        model = WeibullFitter().fit_interval_censoring(x, np.array([np.inf if end is None else end for end in upper]))
    return {"shape": model.rho_, "scale": model.lambda_}


def pareto(x, fixed=None, window=(None, None)):
    """powerlaw's xmin is the Pareto's scale, or the window's foot if that is higher."""
    import powerlaw

    fixed = fixed or {}
    scale = fixed.get("scale", x.min())
    if "shape" in fixed:
        return {"refused": "powerlaw cannot hold its exponent"}
    ends = {"xmin": max(scale, window[0] or 0), "xmax": window[1]}
    # Its default ceiling of 3 on the exponent is documented, and would hide any other fault.
    model = powerlaw.Fit(x, **ends, parameter_ranges={"alpha": [0, 1e4]}, verbose=False).power_law
    return {"shape": model.alpha - 1, "scale": scale}


for line in sys.stdin:
    request = json.loads(line)
    try:
        answer = globals()[sys.argv[1]](np.array(request.pop("x")), **request)
    except (ValueError, RuntimeError) as error:
        answer = {"refused": str(error)}
    except Exception as error:
        answer = {"error": repr(error)}
    print(json.dumps(answer), flush=True)
