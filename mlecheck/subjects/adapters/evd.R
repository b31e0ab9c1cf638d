# evd's fits of extremes. Where it cannot find standard errors it stops, and says to ask again without them.
# Each argument after the function is evd's name for one of the family's parameters.

.family <- function(fitter, ...) {
  theirs <- c(...)
  function(x, fixed = NULL) {
    arguments <- c(list(quote(x)), if (length(fixed)) setNames(fixed, theirs[names(fixed)]))
    fit <- tryCatch(do.call(fitter, arguments), error = function(error) {
      warning(conditionMessage(error))
      do.call(fitter, c(arguments, std.err = FALSE))
    })
    ours <- function(values) as.list(setNames(values, names(theirs)[match(names(values), theirs)]))
    stderr <- if (length(fit$std.err)) list(stderr = ours(fit$std.err))
    c(ours(fit$estimate), fixed, stderr, list(loglik = -fit$deviance / 2, converged = fit$convergence == "successful"))
  }
}

# fpot drops values that equal its threshold, so zeros need one just below.
.above_zero <- function(x, ...) evd::fpot(x, threshold = -1e-300, ...)

gev <- .family(evd::fgev, loc = "loc", scale = "scale", xi = "shape")
gpd <- .family(.above_zero, scale = "scale", xi = "shape")
gumbel <- .family(evd::fgumbel, loc = "loc", scale = "scale")
