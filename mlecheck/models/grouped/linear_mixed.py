from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Scale, log_uniform
from mlecheck.core.kinds.semidefinite import PositiveSemidefinite
from mlecheck.core.model import Scenario
from mlecheck.core.structures import GROUPS
from mlecheck.errors import UsageError, unknown
from mlecheck.models.families.normal import MODEL as NORMAL
from mlecheck.models.grouped._profile import Profile
from mlecheck.models.grouped._reduced import Reduced, random_design
from mlecheck.models.grouped._scenarios import draw_groups, scenarios_of
from mlecheck.models.regression._design import Coefficients, DesignModel
from mlecheck.numerics.derivatives import expand
from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params

MOST_EFFECTS = 20
_MOST_AT_ONCE = 1 << 20  # Numbers in one pass over a batch of parameters.


class LinearMixed(DesignModel):
    """y = x · coef + z · b + e. Each group has its own normal b, of covariance group_cov, and e is normal with sd.

    Without z, b is a random intercept. `linear_mixed(reml)` has the restricted likelihood, as R's lme4 defines it, with
    coef in its quadratic form.
    """

    parameters = {"coef": Coefficients(response=True), "group_cov": PositiveSemidefinite(None), "sd": Scale()}
    parametrisations = NORMAL.parametrisations
    structure = GROUPS
    arguments = ("x", "y", "groups")
    keywords = ("z", "fixed")
    multimodal = True
    dims = (2, 5)
    max_dim = 12

    def __init__(self, restricted: bool = False) -> None:
        self.restricted = restricted
        self.name = "linear_mixed(reml)" if restricted else "linear_mixed"
        self.needs = "the columns of z must be independent, and x with each group's own effects must not fit y exactly"
        if restricted:
            self.likelihood, self.needs = "restricted", f"{self.needs}; nor may x span those effects"
            self.no_criteria, self.exact_constant = "libraries define them differently under REML", False
            self.siblings = {"linear_mixed": "the maximum-likelihood fit, not the REML one"}
        else:
            self.siblings = {"linear_mixed(reml)": "the REML fit, not the maximum-likelihood one"}

    def terms(self, data: Data, params: Params) -> Array:
        """The log-determinants, and the quadratic form."""
        reduced, sd = data.derived(Reduced), params["sd"]
        log_determinant, rows = reduced.decorrelated(reduced.ratio(params))
        gram, combination = reduced.gram(rows), reduced.combination(params["coef"])
        squares, degrees = np.vecdot(combination, np.matvec(gram, combination)), reduced.n
        if self.restricted:
            log_determinant += 2 * (log_diagonal(cholesky(gram[..., :-1, :-1])) - log_diagonal(abs(reduced.unit)))
            degrees -= len(reduced.unit)
        parts = log_determinant + degrees * (np.log(2 * np.pi) + 2 * np.log(sd)), squares / sd / sd
        return np.stack(np.broadcast_arrays(*parts), axis=-1) / -2

    def loglik(self, data: Data, params: Params) -> Array:
        if data.y.ndim > 1:  # Each data set of a batch has groups of its own.
            points = [{name: value[row] for name, value in params.items()} for row in range(len(data.y))]
            return np.array([self.loglik(data.rows(row), point) for row, point in enumerate(points)])
        axes = {name: np.shape(params[name]) for name in self.parameters}
        cut = {name: len(axes[name]) - kind.ndim for name, kind in self.parameters.items()}
        batch = np.broadcast_shapes(*(axes[name][: cut[name]] for name in axes))
        if any(axes[name][cut[name] :] != shape for name, shape in self.shapes(data).items()):
            return np.full(batch, -np.inf)[()]
        length = max(_MOST_AT_ONCE // (data.derived(Reduced).between.size * int(np.prod(batch[1:]))), 1)
        if not batch or batch[0] <= length:
            return np.fmax(self.terms(data, params).sum(axis=-1), -np.inf)
        whole = {name: np.broadcast_to(params[name], batch + axes[name][cut[name] :]) for name in axes}
        parts = [{name: whole[name][first : first + length] for name in axes} for first in range(0, batch[0], length)]
        return np.fmax(np.concatenate([self.terms(data, part).sum(axis=-1) for part in parts]), -np.inf)

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        size = len(params["group_cov"])
        if design.groups is None:
            design = replace(design, groups=draw_groups(rng, design.n))
        if design.z is None and size > 1:
            design = replace(design, z=np.c_[np.ones(design.n), rng.standard_normal((design.n, size - 1))])
        labels, members = np.unique(design.groups, return_inverse=True)
        effects = rng.multivariate_normal(np.zeros(size), params["group_cov"], len(labels), check_valid="ignore")
        mean = design.x @ params["coef"] + np.vecdot(random_design(design), effects[members])
        return replace(design, y=rng.normal(mean, params["sd"]))

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        size = 1 if data.z is None else data.z.shape[-1]
        return {"coef": (data.dim,), "group_cov": (size, size), "sd": ()}

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        coef, sd = (self.parameters[name].draw(levels[name], rng, dim) for name in ("coef", "sd"))
        return {"coef": coef, "group_cov": np.full((1, 1), log_uniform(levels["group_cov"], 0.2, 10) * sd**2), "sd": sd}

    def estimate(self, data: Data, fixed: Params) -> Params:
        shapes = self.shapes(data)
        if (size := random_design(data).shape[1]) > MOST_EFFECTS:
            raise UsageError(f"z has {size:,} columns, and the limit is {MOST_EFFECTS}. It needs one for each effect")
        fitting = all(np.shape(value) == shapes[name] for name, value in fixed.items())
        found = Profile(data, fixed, self.restricted).maximum() if fitting else None
        return found or self.no_estimate(data)

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        """The general maximiser cannot leave a singular group_cov, and would take every such answer for a peak."""
        if "group_cov" in held or np.shape(start["group_cov"]) != self.shapes(data)["group_cov"]:
            return None
        return Profile(data, {name: start[name] for name in held}, self.restricted).maximum(near=start)

    def units(self, data: Data, params: Params) -> Params:
        """Steps in coef on which each row has an information of 1."""
        reduced = data.derived(Reduced)
        inverse = np.eye(data.dim)
        if np.shape(params["group_cov"]) == reduced.z_unit.shape:
            gram = reduced.gram(reduced.decorrelated(reduced.ratio(params))[1])
            found = invert_lower(cholesky(gram[:-1, :-1]))
            inverse = found if np.isfinite(found).all() else inverse
        return {"coef": reduced.unit @ inverse.T * (params["sd"] * np.sqrt(data.n))}

    def other_informations(self, data: Data, params: Params, free: Collection[str]) -> Iterator[tuple[str, Array]]:
        """With no residuals, ℓ curves by the expected information: down in coef, and up in the variances themselves."""
        coordinates = Coordinates(self, data, params, self.parameters.keys() - free)
        exact = replace(data, y=data.x @ params["coef"])

        def along_tangents(steps: Array) -> Array:
            up, down = coordinates.at(steps), coordinates.at(-steps)
            point = {name: params[name] + (up[name] - down[name]) / 2 for name in ("coef", "group_cov")}
            variance = params["sd"] ** 2 + (up["sd"] ** 2 - down["sd"] ** 2) / 2
            return self.loglik(exact, point | {"sd": np.sqrt(variance)})

        information = expand(along_tangents, coordinates.size, data.n).hessian
        coef = coordinates.places.get("coef", slice(0))
        information[coef, coef] *= -1
        yield "the expected information", information
        if "coef" in free:
            scores, robust = coordinates.units["coef"].T @ data.derived(Reduced).scores(params), information.copy()
            robust[coef, coef] = data.n**2 * np.linalg.pinv(scores @ scores.T, hermitian=True)
            yield "the sandwich by groups", robust

    def fewest(self, dim: int) -> int:
        return dim + 3

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, *scenarios_of(self.respond))

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        cov, variance = best["group_cov"], best["sd"] ** 2
        yield "group_cov is divided by sd². Return it in the data's units.", best | {"group_cov": cov / variance}
        if len(cov) == 1:
            text = "group_cov holds the standard deviation of the groups' effects. Return their variance."
            yield text, best | {"group_cov": np.sqrt(cov)}
        pooled = self.estimate(data, {"group_cov": 0 * cov})
        yield "the groups are ignored: this is the fit with group_cov at 0.", pooled
        yield "coef is that of ordinary least squares, which ignores the groups.", best | {"coef": pooled["coef"]}
        runs = np.append(0.0, np.cumsum(np.diff(data.groups) != 0))
        text = "each run of equal labels is taken as a group. The rows come in no order."
        yield text, self.estimate(replace(data, groups=runs), {})
        if len(cov) > 1:
            text = "group_cov is diagonal: the effects are taken to be uncorrelated."
            yield text, best | {"group_cov": np.diag(np.diag(cov))}
            yield text, self.estimate(data, {"group_cov": np.diag(np.diag(answer["group_cov"]))})
        yield from super().mistakes(data, best, answer)


MODEL = LinearMixed()


def build(criterion: str) -> LinearMixed:
    if criterion not in ("ml", "reml"):
        raise unknown("criterion", str(criterion), ("ml", "reml"))
    return MODEL if criterion == "ml" else LinearMixed(restricted=True)
