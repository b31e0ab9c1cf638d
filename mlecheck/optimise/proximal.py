"""The Newton step for a smooth function less a sum of absolute values."""

import numpy as np
lazy from scipy.optimize import lsq_linear

from mlecheck.numerics.types import Array


def proximal_step(gradient: Array, hessian: Array, entries: Array, jacobian: Array) -> Array:
    """The step s that maximises g·s + s'Hs / 2 - Σ |entries + jacobian s|, with H made concave if need be.

    This is the proximal Newton method. Its dual is least squares with bounds, which an active set solves exactly.
    """
    eigenvalues, axes = np.linalg.eigh(-hessian)
    sizes = np.abs(eigenvalues)
    floor = 1e-9 * sizes.max() + 1e-100
    root = axes / np.sqrt(np.maximum(sizes, floor))
    design, whitened = (jacobian @ root).T, gradient @ root
    target = whitened + np.linalg.lstsq(design.T, entries)[0]
    signs = lsq_linear(design, target, (-1, 1), method="bvls", tol=1e-14).x
    return root @ (whitened - design @ signs)
