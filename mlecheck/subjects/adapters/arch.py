"""arch: `arch_model` with its defaults, which are a constant mean, GARCH(1,1) and normal errors."""

from typing import Any

from arch import arch_model

from .readers.arch import estimate

MODELS = {"garch": "garch(1,1,backcast)"}
CALLS = {"garch": "arch.arch_model"}


def garch(x: Any) -> dict:
    result = arch_model(x).fit(disp="off")
    return estimate(result) | {"loglik": result.loglikelihood, "converged": result.convergence_flag == 0}
