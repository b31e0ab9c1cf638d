# MASS::fitdistr, glm.nb and polr.

CALLS <- list(negative_binomial_regression = "MASS::glm.nb", "ordered*" = "MASS::polr", "*" = "MASS::fitdistr")

# Each argument after the name is MASS's name for one of the family's parameters.
.family <- function(name, ..., start = NULL, below = 0) {
  theirs <- c(...)
  function(x) {
    fit <- MASS::fitdistr(x - below, name, start = start)
    ours <- function(values) as.list(setNames(values[theirs], names(theirs)))
    c(ours(fit$estimate), list(stderr = ours(fit$sd), loglik = fit$loglik))
  }
}

beta <- .family("beta", a = "shape1", b = "shape2", start = list(shape1 = 1, shape2 = 1))
cauchy <- .family("cauchy", loc = "location", scale = "scale")
exponential <- .family("exponential", rate = "rate")
gamma <- .family("gamma", shape = "shape", rate = "rate")
geometric <- .family("geometric", p = "prob", below = 1) # R counts failures, not trials.
logistic <- .family("logistic", loc = "location", scale = "scale")
lognormal <- .family("lognormal", meanlog = "meanlog", sdlog = "sdlog")
negative_binomial <- .family("negative binomial", mean = "mu", size = "size")
normal <- .family("normal", mean = "mean", sd = "sd")
poisson <- .family("Poisson", rate = "lambda")
student_t <- .family("t", df = "df", loc = "m", scale = "s")
weibull <- .family("weibull", shape = "shape", scale = "scale")

negative_binomial_regression <- function(x, y, offset = numeric(length(y))) {
  known <- offset
  fit <- MASS::glm.nb(y ~ 0 + x + offset(known))
  converged <- fit$converged && is.null(fit$th.warn) && !anyNA(coef(fit)) # NA declines a column that looks collinear.
  list(coef = unname(coef(fit)), size = fit$theta, loglik = fit$twologlik / 2, converged = converged)
}

.polr <- function(method) {
  function(x, y) {
    fit <- MASS::polr(factor(y) ~ x, method = method)
    if (length(coef(fit)) < ncol(x)) stop("polr dropped a column that looks collinear")
    list(coef = unname(coef(fit)), cuts = unname(fit$zeta), loglik = -fit$deviance / 2, converged = fit$convergence == 0)
  }
}

ordered_logit <- .polr("logistic")
ordered_probit <- .polr("probit")
