"""mlecheck: does this code return the maximum-likelihood estimate, and if not, on which data and why?"""

# pytest loads our plugin in every run on a user's machine, so nothing heavy is imported until it is used.
lazy from mlecheck import maths
lazy from mlecheck.api import check, replay
lazy from mlecheck.audits import audit
lazy from mlecheck.core.kinds.correlation import Correlation
lazy from mlecheck.core.kinds.interval import Interval, Location, Probability, Scale, Shape
lazy from mlecheck.core.kinds.ordered import Ordered
lazy from mlecheck.core.kinds.positive_definite import PositiveDefinite
lazy from mlecheck.core.kinds.simplex import Simplex
lazy from mlecheck.derivatives.api import check_gradient, check_identity
lazy from mlecheck.errors import NoMaximum, UsageError
lazy from mlecheck.models.latent._any_mixture import mixture
lazy from mlecheck.models.regression._any_family import regression
lazy from mlecheck.models.user.defined_family import define_family
lazy from mlecheck.models.user.defined_model import define_model
lazy from mlecheck.reference.fitting import Fit, fit
lazy from mlecheck.reference.many import fit_many
lazy from mlecheck.suites import suite
lazy from mlecheck.verification.verify import Verdict, verify
lazy from mlecheck.views.report import Report

__all__ = [
    "Correlation",
    "Fit",
    "Interval",
    "Location",
    "NoMaximum",
    "Ordered",
    "PositiveDefinite",
    "Probability",
    "Report",
    "Scale",
    "Shape",
    "Simplex",
    "UsageError",
    "Verdict",
    "audit",
    "check",
    "check_gradient",
    "check_identity",
    "define_family",
    "define_model",
    "fit",
    "fit_many",
    "maths",
    "mixture",
    "regression",
    "replay",
    "suite",
    "verify",
]
