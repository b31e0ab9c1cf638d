# evd's fits of extremes. Where it cannot find standard errors it stops, which is a refusal.

CALLS <- list(gev = "evd::fgev", gpd = "evd::fpot", gumbel = "evd::fgumbel")

# Each argument after the function is evd's name for one of the family's parameters.
.family <- function(fitter, ...) {
  theirs <- c(...)
  function(x, fixed = NULL) {
    arguments <- c(list(quote(x)), if (length(fixed)) setNames(fixed, theirs[names(fixed)]))
    fit <- do.call(fitter, arguments)
    ours <- function(values) as.list(setNames(values, names(theirs)[match(names(values), theirs)]))
    rest <- list(stderr = ours(fit$std.err), loglik = -fit$deviance / 2, converged = fit$convergence == "successful")
    c(ours(fit$estimate), fixed, rest)
  }
}

# fpot drops values that equal its threshold, so zeros need one just below.
.above_zero <- function(x, ...) evd::fpot(x, threshold = -1e-300, ...)

gev <- .family(evd::fgev, loc = "loc", scale = "scale", xi = "shape")
gpd <- .family(.above_zero, scale = "scale", xi = "shape")
gumbel <- .family(evd::fgumbel, loc = "loc", scale = "scale")
