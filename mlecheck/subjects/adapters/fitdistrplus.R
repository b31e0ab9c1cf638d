# fitdistrplus::fitdist, and fitdistcens for censored data. Its weights must be whole, so none are passed.

CALLS <- list("*" = "fitdistrplus::fitdist")

# Each argument after the name is R's name for one of the family's parameters.
.family <- function(name, ..., below = 0) {
  theirs <- c(...)
  function(x, censored = NULL, upper = NULL, fixed = NULL) {
    if ("rate" %in% names(theirs) && !is.null(fixed$scale)) fixed <- modifyList(fixed, list(rate = 1 / fixed$scale, scale = NULL))
    held <- if (length(fixed)) setNames(fixed, theirs[names(fixed)])
    if (!is.null(censored)) upper <- ifelse(censored, Inf, x)
    end <- function(values) ifelse(is.finite(values), values - below, NA)
    fit <- if (is.null(upper)) {
      fitdistrplus::fitdist(x - below, name, fix.arg = held)
    } else {
      fitdistrplus::fitdistcens(data.frame(left = end(x), right = end(upper)), name, fix.arg = held)
    }
    free <- theirs[!names(theirs) %in% names(fixed)]
    ours <- function(values) as.list(setNames(values[free], names(free)))
    # It has no errors to give where `sd` is NULL or a bare NA.
    stderr <- if (length(names(fit$sd))) list(stderr = ours(fit$sd))
    c(ours(fit$estimate), fixed, stderr, list(loglik = fit$loglik, converged = fit$convergence == 0))
  }
}

# Its censored likelihood is that of a continuous variable, and its docs say that it cannot fit a uniform.
.uncensored <- function(...) {
  fit <- .family(...)
  function(x, fixed = NULL) fit(x, fixed = fixed)
}

beta <- .family("beta", a = "shape1", b = "shape2")
cauchy <- .family("cauchy", loc = "location", scale = "scale")
exponential <- .family("exp", rate = "rate")
gamma <- .family("gamma", shape = "shape", rate = "rate")
geometric <- .uncensored("geom", p = "prob", below = 1) # R counts failures, not trials.
logistic <- .family("logis", loc = "location", scale = "scale")
lognormal <- .family("lnorm", meanlog = "meanlog", sdlog = "sdlog")
negative_binomial <- .uncensored("nbinom", mean = "mu", size = "size")
normal <- .family("norm", mean = "mean", sd = "sd")
poisson <- .uncensored("pois", rate = "lambda")
uniform <- .uncensored("unif", low = "min", high = "max")
weibull <- .family("weibull", shape = "shape", scale = "scale")
