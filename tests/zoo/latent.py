"""Fitters of hidden Markov models, multivariate mixtures and factor models: right ones, and wrong ones."""

import numpy as np
from scipy import optimize

from zoo import right, wrong

LOG_ROOT_2PI = np.log(2 * np.pi) / 2


def _shares(values):
    return values / values.sum(axis=-1, keepdims=True)


def _ranks(lines):
    return lines.argsort(axis=-1).argsort(axis=-1) / lines.shape[-1]


def _one_hot(rng, labels, k, relabel):
    if relabel:  # Fixed values tell the components apart.
        labels = np.vstack([labels, k - 1 - labels])
        labels[k:] = (labels[k:] + rng.integers(k, size=(len(labels) - k, 1)) * (k > 2)) % k
    return (labels[:, None] == np.arange(k)[:, None]) + 1e-3


def _best_sound_peak(candidates, polish):
    """Polish the best of a few starts. If that ends on a spike or an empty component try the next, then more starts."""
    for starts, tries in ((6, 2), (40, 20), (200, 40)):
        values, points = candidates(starts)
        for place in np.argsort(-values)[:tries]:
            if np.isfinite(values[place]) and (found := polish([part[place] for part in points])):
                return found
    raise ValueError("every start ended on a spike")


def _every_sound_peak(candidates, polish, starts):
    """For the benchmark of peaks. Starts that have already met are polished once."""
    values, points = candidates(starts)
    places = np.unique(values.round(3), return_index=True)[1]
    return filter(None, (polish([part[place] for part in points]) for place in places if np.isfinite(values[place])))


# Hidden Markov models


def _product(left, right):
    product = np.einsum("ijsn,jksn->iksn", left, right)
    return product / product.sum(axis=(0, 1))


def _cumulative(matrices):
    """The running products of matrices (k, k, S, N), each up to a factor, in place.

    Few matrices take Hillis and Steele's doubling. Many are first multiplied in pairs, which is less work.
    """
    if matrices[0, 0].size > 200 and matrices.shape[-1] > 2:
        matrices[..., 1::2] = _cumulative(_product(matrices[..., :-1:2], matrices[..., 1::2]))
        matrices[..., 2::2] = _product(matrices[..., 1:-1:2], matrices[..., 2::2])
        return matrices
    reach = 1
    while reach < matrices.shape[-1]:
        matrices[..., reach:] = _product(matrices[..., :-reach], matrices[..., reach:])
        reach *= 2
    return matrices


def _forward_backward(x, initial, transitions, means, sds):
    """ℓ, the states' posterior probabilities and ∂ℓ/∂transitions, for S points."""
    logs = -0.5 * ((x - means.T[..., None]) / sds.T[..., None]) ** 2 - np.log(sds.T[..., None])
    logs[..., 0] += np.log(initial.T + 1e-80)
    top, count, moves = logs.max(axis=0), len(means), transitions.transpose(1, 2, 0)[..., None] + 1e-80
    emitted = np.exp(logs - top)
    onward, back = moves * emitted, moves.swapaxes(0, 1) * emitted[..., ::-1]
    onward[..., 0], back[..., 0] = emitted[..., 0], emitted[..., -1]
    both = _cumulative(np.concatenate([onward, back], axis=2))[0]
    both /= both.sum(axis=0)
    alpha, ahead = both[:, :count], both[:, count:, ::-1]
    predicted = np.einsum("isn,sij->jsn", alpha[..., :-1], moves[..., 0].transpose(2, 0, 1))
    ratios = ahead[..., 1:] / (predicted * ahead[..., 1:]).sum(axis=0)
    first = alpha[..., :1] * np.einsum("ijsn,jsn->isn", moves, ratios[..., :1])
    posterior = np.concatenate([first, predicted * ratios], axis=-1)
    loglik = np.log((predicted * emitted[..., 1:]).sum(axis=0)).sum(axis=-1) + np.log(emitted[..., 0].sum(axis=0))
    slopes = alpha[..., :-1].swapaxes(0, 1) @ ratios.transpose(1, 2, 0)
    return loglik + top.sum(axis=-1), posterior.swapaxes(0, 1), slopes


def _stationary(transitions):
    k = transitions.shape[-1]
    return np.linalg.solve((np.eye(k) * (1 + 1e-14) - transitions + 1).mT, np.ones(k))


def _baum_welch(x, posterior, counts, held):
    visits = posterior.sum(axis=-1)
    means = held.get("means", posterior @ x / visits) + 0 * visits
    sds = np.sqrt(np.vecdot(posterior, (x - means[..., None]) ** 2) / visits)
    return held.get("transitions", _shares(counts)) + 0 * counts, means, held.get("sds", sds) + 0 * visits


@np.errstate(all="ignore")
def hidden_markov(x, fixed=None, k=2, stationary=False, em_only=None, starts=None):
    """A few steps of Baum–Welch from several cuts of the values, then L-BFGS from each likely first state."""
    fixed, x, rng = (
        {name: np.array(value) for name, value in (fixed or {}).items()},
        x.astype(float),
        np.random.default_rng(0),
    )
    centre, spread = x.mean(), x.std()
    x, even = (x - centre) / spread, np.full(k, 1 / k)
    units = {"means": (centre, spread), "sds": (0, spread)}
    held = {
        name: (value - units[name][0]) / units[name][1] if name in units else value for name, value in fixed.items()
    }

    def candidates(starts):
        head = x[: 100 * starts]
        smooth = np.convolve(abs(head - np.median(head)), np.ones(7), "same")
        ranks = _ranks(np.array([head, smooth]))[(np.arange(starts) % 3 == 2).astype(int)]
        cuts = np.sort(rng.uniform(0.03, 0.97, (starts, k - 1)))
        cuts[:5] = (np.arange(1, k) / k) ** np.array([1, 0.2, 0.7, 3, 1.6])[:, None]
        posterior = _one_hot(rng, (ranks[:, None] > cuts[..., None]).sum(axis=1), k, bool(fixed))
        counts = posterior[..., :-1] @ posterior[..., 1:].mT + 1
        for _ in range(em_only or (3 if starts < 10 else 10)):
            point = _baum_welch(head, posterior, counts, held)
            values, posterior, slopes = _forward_backward(head, held.get("initial", even)[None], *point)
            counts = slopes * point[0]
        return values, _baum_welch(head, posterior, counts, held)

    def climb(initial, transitions, means, sds):
        free = np.repeat([name not in fixed for name in ("transitions", "means", "sds")], [k * k, k, k])
        roots, length = np.sqrt(transitions + 1e-4 * free[0]), np.sqrt(len(x) / k)

        def unpack(steps):
            steps = steps * free / length
            u = roots + steps[: k * k].reshape(k, k) / 2
            return u, _shares(u * u), means + sds * steps[-2 * k : -k], sds * np.exp(steps[-k:].clip(-30, 30))

        def falling(steps):
            u, moves, mean, sd = unpack(steps)
            first = _stationary(moves) if stationary else initial
            (value,), (posterior,), (slopes,) = _forward_backward(x, first[None], moves[None], mean[None], sd[None])
            if stationary:
                slopes += np.outer(first, np.linalg.solve(np.eye(k) * (1 + 1e-14) - moves + 1, posterior[:, 0] / first))
            z = (x - mean[:, None]) / sd[:, None]
            by_roots = u / (u * u).sum(axis=1, keepdims=True) * (slopes - np.vecdot(slopes, moves)[:, None])
            parts = by_roots.ravel(), np.vecdot(posterior, z) * sds / sd, np.vecdot(posterior, z * z - 1)
            # The recursion puts 1e-80 in place of a probability of 0, and no likely path may rest on that.
            last[:] = posterior, max(slopes.max() * 1e-80, posterior[first == 0, 0].sum())
            return (-value, -np.concatenate(parts) * free / length) if np.isfinite(value) else (1e30, 0 * steps)

        last, options = [], {"ftol": 0, "gtol": 3e-4, "maxfun": 150, "maxcor": 20}
        found = optimize.minimize(falling, np.zeros(len(free)), jac=True, method="L-BFGS-B", options=options)
        u, *point = unpack(found.x)
        # A row of u that has grown long has a small gradient, though its shares may be far from their peak.
        slopes = found.jac * np.r_[np.linalg.norm(u, axis=1).repeat(k), np.ones(2 * k)]
        sound = np.abs(slopes).max() < 3e-3 and point[2].min() > 1e-6 and last[0].sum(axis=1).min() > 1
        return (-found.fun, initial, *point) if sound and last[1] < 1e-6 else None

    def polish(point):
        if em_only:
            (value,), (posterior,), _ = _forward_backward(x, even[None], *(part[None] for part in point))
            return value, np.eye(k)[posterior[:, 0].argmax()], *point
        if stationary or "initial" in fixed:
            return climb(fixed.get("initial"), *point)
        # ℓ is linear in the first probabilities. Move to the best vertex until the peak there agrees.
        first = found = None
        for _ in range(k + 1):
            best = _forward_backward(x[:200], even[None], *(part[None] for part in point))[1][0, :, 0].argmax()
            if best == first:
                return found
            if not (found := climb(np.eye(k)[best], *point)):
                return None
            first, point = best, found[2:]
        return None

    def answer(value, initial, transitions, means, sds):
        found = {"transitions": transitions, "means": centre + spread * means, "sds": spread * sds}
        found = found if stationary else {"initial": initial} | found
        return found | fixed | {"loglik": value - len(x) * (LOG_ROOT_2PI + np.log(spread))}

    if len(x) < 7 or not spread:
        raise ValueError("too few values")
    if starts:
        return [answer(*peak) for peak in _every_sound_peak(candidates, polish, starts)]
    return answer(*_best_sound_peak(candidates, polish))


def _parameters(answer):
    return {name: value for name, value in answer.items() if name not in ("loglik", "stderr")}


@right("normal_hmm")
def hmm_by_gradients(x, fixed=None):
    return hidden_markov(x, fixed)


@right("normal_hmm(2,stationary)")
def stationary_hmm_by_gradients(x, fixed=None):
    return hidden_markov(x, fixed, stationary=True)


@wrong("normal_hmm", cause="transposed")
def hmm_transposed(x):
    answer = _parameters(hidden_markov(x))
    return answer | {"transitions": _shares(answer["transitions"].T)}


@wrong("normal_hmm", cause="stopped early")
def hmm_after_four_steps(x):
    return _parameters(hidden_markov(x, em_only=4))


@wrong("normal_hmm", cause="'normal_hmm(2,stationary)'")
def stationary_for_free(x):
    answer = _parameters(hidden_markov(x, stationary=True))
    return answer | {"initial": _stationary(answer["transitions"])}


@wrong("normal_hmm(2,stationary)", cause="variances")
def hmm_variances_for_sds(x):
    answer = _parameters(hidden_markov(x, stationary=True))
    return answer | {"sds": answer["sds"] ** 2}


@wrong("normal_hmm(2,stationary)", "units", cause="floor of 1e-03")
def hmm_with_a_floor(x):
    answer = _parameters(hidden_markov(x, stationary=True))
    return answer | {"sds": np.sqrt(np.maximum(answer["sds"] ** 2, 1e-3))}


# Mixtures


@np.errstate(all="ignore")
def mixture(x, weights=None, fixed=None, k=2, em_only=None, starts=None):
    """EM on sufficient statistics from several starts, with Varadhan and Roland's SQUAREM on the best."""
    fixed, rng = {name: np.array(value) for name, value in (fixed or {}).items()}, np.random.default_rng(0)
    weights = np.ones(len(x)) if weights is None else weights
    x, weights, dim = x[weights > 0].astype(float), weights[weights > 0], x.shape[1]
    centre = x.mean(axis=0)
    if len(x) <= k * (dim + 1) or (axes := np.linalg.svd(x - centre, full_matrices=False))[1].min() == 0:
        raise ValueError("too few rows")
    u, back = axes[0] * np.sqrt(len(x)), axes[2].T * axes[1] / np.sqrt(len(x))
    there, ones = np.linalg.inv(back), np.c_[np.ones(len(x)), u]
    powers = (ones[:, :, None] * ones[:, None]).reshape(len(x), -1)

    def parameters(sums):
        """From each component's sums of (1, u) (1, u)ᵀ."""
        mass, first = sums[..., 0, 0], sums[..., 0, 1:] / sums[..., 0, :1]
        means = (fixed["means"] - centre) @ there.T + 0 * first if "means" in fixed else first
        covs = sums[..., 1:, 1:] / mass[..., None, None] - first[..., None] * first[..., None, :]
        covs += (first - means)[..., None] * (first - means)[..., None, :]
        covs = there @ fixed["covs"] @ there.T + 0 * covs if "covs" in fixed else covs
        return fixed.get("proportions", _shares(mass)) + 0 * mass, means, covs

    def em(sums, rows=slice(None)):
        proportions, means, covs = parameters(sums)
        variances, vectors = np.linalg.eigh(np.nan_to_num(covs))
        roots = vectors.mT / np.sqrt(np.where(variances > 1e-13, variances, np.nan))[..., None]
        maps = np.concatenate([-roots @ means[..., None], roots], axis=-1)
        forms = -0.5 * maps.mT @ maps
        forms[..., 0, 0] += np.log(proportions) - 0.5 * np.log(variances).sum(axis=-1)
        logs = forms.reshape(*proportions.shape, -1) @ powers[rows].T
        top = logs.max(axis=-2, keepdims=True)
        densities = np.exp(np.maximum(logs - top, -300))  # Numbers that underflow are slow.
        total = densities.sum(axis=-2, keepdims=True)
        onward = densities * (weights[rows] / total) @ powers[rows]
        return (np.log(total) + top)[..., 0, :] @ weights[rows], onward.reshape(sums.shape)

    def candidates(starts):
        rows = slice(None, None, max(len(x) // (100 * starts), 1))
        some = u[rows]
        lengths = np.vecdot(some, some)
        flattest = np.linalg.eigh(some.T * lengths @ some)[1].T[0]
        ranks = _ranks(np.array([some @ flattest, some[:, 0], some @ (lengths @ some), lengths]))
        seeds = some[rng.integers(len(some), size=(starts + 4, k))]
        nearest = (np.vecdot(seeds, seeds)[..., None] - 2 * seeds @ some.T).argmin(axis=1)
        cut = np.floor(ranks ** np.array([[1], [1], [4], [4]]) * k)
        shares = _one_hot(rng, np.vstack([cut, nearest]), k, bool(fixed))
        sums = (shares * weights[rows] @ powers[rows]).reshape(len(shares), k, dim + 1, dim + 1)
        for _ in range(em_only or (10 if starts < 10 else 30)):
            values, sums = em(sums, rows)
        return values, [sums]

    def polish(point):
        value, sums = em(point[0])
        for step in range(0 if em_only else 500):
            before, once = em(sums)
            middle, twice = em(once)
            change, bend = once - sums, twice - 2 * once + sums
            length = max(np.linalg.norm(change) / (np.linalg.norm(bend) + 1e-300), 1)
            value, leapt = em(sums + 2 * length * change + length**2 * bend)
            value, sums = (value, leapt) if value >= middle else (middle, twice)
            if not value - before > 1e-8:
                break
            if step == 499 and not starts:
                raise ValueError("EM is still climbing after 500 leaps")
        value, _ = em(sums)
        sound = np.isfinite(value) and sums[:, 0, 0].min() > 0.5 * weights.mean()
        return (value, *parameters(sums)) if sound else None

    def answer(value, proportions, means, covs):
        covs, constant = back @ covs @ back.T, dim * LOG_ROOT_2PI + np.linalg.slogdet(back)[1]
        found = {"proportions": proportions, "means": centre + means @ back.T, "covs": (covs + covs.mT) / 2}
        return found | fixed | {"loglik": value - weights.sum() * constant}

    if starts:
        return [answer(*peak) for peak in _every_sound_peak(candidates, polish, starts)]
    return answer(*_best_sound_peak(candidates, polish))


@right("mvnormal_mixture")
def mixture_by_squarem(x, weights=None, fixed=None):
    return mixture(x, weights, fixed)


@wrong("mvnormal_mixture", cause="stopped early")
def mixture_after_five_steps(x):
    return _parameters(mixture(x, em_only=5))


@wrong("mvnormal_mixture", "units", cause="reg_covar")
def mixture_with_a_ridge(x):
    answer = _parameters(mixture(x))
    return answer | {"covs": answer["covs"] + 1e-6 * np.eye(x.shape[1])}


@wrong("mvnormal_mixture", cause="diagonal")
def mixture_without_covariances(x):
    answer = _parameters(mixture(x))
    return answer | {"covs": answer["covs"] * np.eye(x.shape[1])}


@wrong("mvnormal_mixture", "weights", cause="weights")
def mixture_ignoring_weights(x, weights=None):
    return _parameters(mixture(x))


# Factor analysis


@np.errstate(all="ignore")
def factors(x, weights=None, fixed=None, k=1, floor=None, start=None):
    """Lawley's loadings for given uniquenesses, which L-BFGS-B moves within bounds, as in R's factanal."""
    fixed = {name: np.array(value) for name, value in (fixed or {}).items()}
    weights, x = np.ones(len(x)) if weights is None else weights, x.astype(float)
    mean = fixed.get("mean", x[0] + np.average(x - x[0], axis=0, weights=weights))
    count, cov = weights.sum(), (x - mean).T * _shares(weights) @ (x - mean)
    sds, dim = np.sqrt(cov.diagonal()), len(cov)
    r = cov / np.outer(sds, sds)
    if not np.isfinite(r).all() or np.linalg.eigvalsh(r)[0] < 1e-13:
        raise ValueError("the covariance is singular")
    scales = 1 / np.linalg.inv(r).diagonal()

    def at(unique):
        """The loadings, -ℓ and its gradient."""
        if "loadings" in fixed:
            loadings = fixed["loadings"] / sds[:, None]
        else:
            values, vectors = np.linalg.eigh(r / np.sqrt(np.outer(unique, unique)))
            loadings = np.sqrt(unique)[:, None] * vectors[:, -k:] * np.sqrt(np.maximum(values[-k:] - 1, 0))
        values, vectors = np.linalg.eigh(loadings @ loadings.T + np.diag(unique))
        precision = vectors / values @ vectors.T
        value = count / 2 * (np.log(values).sum() + (precision * r).sum())
        return loadings, value, count / 2 * (precision - precision @ r @ precision).diagonal()

    def climb(start):
        def falling(roots):
            _, value, gradient = at(scales * (roots / length) ** 2)
            return (value, gradient * scales * 2 * roots / length**2) if np.isfinite(value) else (1e30, 0 * roots)

        lowest = np.full(dim, 1e-4) if floor is None else np.sqrt(floor / scales)
        bounds, options = optimize.Bounds(lowest * length), {"ftol": 0, "gtol": 1e-4, "maxcor": 20}
        for _ in range(5):
            found = optimize.minimize(
                falling, start * length, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            )
            roots = found.x / length
            # Near 0 a root has no gradient, even where its uniqueness should rise.
            stuck = (roots < 0.03) & (at(scales * roots**2)[2] * scales < -1e-4)
            if not stuck.any():
                break
            start = np.where(stuck, 0.1, roots)
        return found.fun, scales * roots**2

    length = np.sqrt(count)
    if "uniquenesses" in fixed:
        unique = fixed["uniquenesses"] / sds**2
    elif start is not None:
        unique = climb(start)[1]
    else:
        peaks = [climb(np.full(dim, 0.85))]
        if k > 1 and peaks[0][0] - count / 2 * (np.linalg.slogdet(r)[1] + dim) > dim**2 / 2:
            peaks += [climb(np.where(one, 0.2, 0.9)) for one in np.eye(dim)[np.argsort(scales)[:3]]]
        unique = min(peaks, key=lambda peak: peak[0])[1]
    loadings, value, _ = at(unique)
    answer = {"mean": mean, "loadings": loadings * sds[:, None], "uniquenesses": unique * sds**2} | fixed
    errors = np.sqrt((np.vecdot(loadings, loadings) + unique) / count) * sds
    reported = {"loglik": -value - count * (dim * LOG_ROOT_2PI + np.log(sds).sum())}
    return answer | reported | ({} if fixed else {"stderr": {"mean": errors}})


@right("factor_analysis")
def one_factor(x, weights=None, fixed=None):
    return factors(x, weights, fixed)


@right("factor_analysis(2)")
def two_factors(x, weights=None, fixed=None):
    return factors(x, weights, fixed, k=2)


@wrong("factor_analysis(2)", cause="principal components")
def principal_components(x):
    values, vectors = np.linalg.eigh(np.corrcoef(x.T))
    loadings = x.std(axis=0)[:, None] * vectors[:, -2:] * np.sqrt(values[-2:])
    return {"mean": x.mean(axis=0), "loadings": loadings, "uniquenesses": x.var(axis=0) - (loadings**2).sum(axis=1)}


@wrong("factor_analysis", "boundary", cause="floor of 0.005")
def uniquenesses_with_a_floor(x):
    return _parameters(factors(x, floor=0.005))


@wrong("factor_analysis", cause="stopped early")
def factors_after_three_steps(x):
    unique = x.var(axis=0)
    for _ in range(3):
        loadings = factors(x, fixed={"uniquenesses": 0.999 * unique})["loadings"]
        unique = x.var(axis=0) - (loadings**2).sum(axis=1)
    return {"mean": x.mean(axis=0), "loadings": loadings, "uniquenesses": unique}
