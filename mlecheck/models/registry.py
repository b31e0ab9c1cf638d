"""Finding a model by name. Only the file that is asked for is imported."""

import importlib
import inspect
import pkgutil
import re
from functools import cache

from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.models.synonyms import model_meant
lazy from mlecheck.models.latent._any_mixture import mixture
lazy from mlecheck.models.regression._any_family import regression
lazy from mlecheck.models.user.scipy_objects import from_scipy, scipy_class
lazy from mlecheck.models.user.scipy_stats import ScipyFamily

SCIPY_PREFIX = "scipy.stats."
_FOLDERS = ("families", "regression", "series", "latent", "grouped")


@cache
def _modules() -> dict[str, str]:
    """Each model's file is named after it. It defines `MODEL`, and `build` too if the name takes options."""
    packages = [importlib.import_module(f"{__package__}.{folder}") for folder in _FOLDERS]
    return {
        module.name: f"{package.__name__}.{module.name}"
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
        if not module.name.startswith("_")
    }


def split_names(text: str) -> list[str]:
    """The names in a list with commas. A comma inside brackets, as in `arma(2,1)`, is part of a name."""
    return [name.strip() for name in re.split(r",(?![^()]*\))", text)]


def model_names() -> tuple[str, ...]:
    return tuple(_modules())


@cache
def _named(text: str) -> Model:
    if text.startswith(SCIPY_PREFIX):
        key = text.removeprefix(SCIPY_PREFIX)
        return scipy_class(key) or ScipyFamily(key)
    match = re.fullmatch(r"(\w+)\(([\w.]{1,40}(?:,\w{1,20})*)\)", text.replace(" ", ""))
    name = match[1] if match else text
    if match and name == "regression" and match[2].count(",") < 3:
        return regression(*match[2].split(","))
    if match and name == "mixture":
        family, _, k = match[2].partition(",")
        return mixture(family, int(k) if k.isdecimal() else k or 2)
    if name not in _modules():
        otherwise = "`mlecheck families` lists them all, and scipy.stats.NAME is any of scipy's"
        raise unknown("family", name, model_names(), otherwise, model_meant(name, model_names()))
    module = importlib.import_module(_modules()[name])
    if not match:
        return module.MODEL
    if not hasattr(module, "build"):
        raise UsageError(f"the {name} family takes no option: write {name!r}, not {text!r}")
    options = [int(option) if option.isdecimal() else option for option in match[2].split(",")]
    try:
        inspect.signature(module.build).bind(*options)
    except TypeError:
        names = ",".join(inspect.signature(module.build).parameters)
        raise UsageError(f"{text!r} has the wrong number of options. The form is {name}({names})") from None
    return module.build(*options)


def get_model(model: object) -> Model:
    """A model itself, one of scipy's distributions, or a name: `gamma`, `normal_mixture(3)` or `scipy.stats.gamma`."""
    if isinstance(model, str):
        return _named(str(model))
    if not isinstance(model, Model):
        model = from_scipy(model) or model
    return model if isinstance(model, Model) else _named(str(model))
