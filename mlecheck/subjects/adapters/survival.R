# survival::survreg and coxph. A coefficient of NA is their way to decline a column that looks collinear.

CALLS <- list("cox*" = "survival::coxph", "*" = "survival::survreg")
MODELS <- list(cox__breslow = "cox(breslow)")

.finished <- function(fit) fit$iter < survival::survreg.control()$maxiter && !anyNA(coef(fit))

# With only an intercept. `read` gives the family's parameters from that and survreg's scale, and `slopes` their
# derivatives in it and in the log of the scale, which carry the standard errors over.
.family <- function(dist, read, slopes) {
  logged <- !is.null(survival::survreg.distributions[[dist]]$trans)
  function(x, weights = rep(1, length(x)), censored = logical(length(x)), upper = NULL) {
    response <- if (is.null(upper)) {
      survival::Surv(x, !censored)
    } else { # An open end is NA, and so is a lifetime's lower end of 0.
      survival::Surv(ifelse(x > if (logged) 0 else -Inf, x, NA), ifelse(upper < Inf, upper, NA), type = "interval2")
    }
    fit <- survival::survreg(response ~ 1, dist = dist, weights = weights, subset = weights > 0)
    found <- read(coef(fit)[[1]], fit$scale)
    stderr <- as.list(abs(slopes(found)) * sqrt(diag(fit$var)))
    c(as.list(found), list(stderr = stderr, loglik = fit$loglik[2], converged = .finished(fit)))
  }
}

.shifted <- function(dist, names) {
  .family(dist, function(...) setNames(c(...), names), function(found) replace(found, 1, 1))
}
.powered <- function(dist) .family(dist, function(mu, sigma) c(scale = exp(mu), shape = 1 / sigma), identity)

exponential <- .family("exponential", function(mu, sigma) c(scale = exp(mu)), identity)
gumbel_min <- .shifted("extreme", c("loc", "scale"))
log_logistic <- .powered("loglogistic")
logistic <- .shifted("logistic", c("loc", "scale"))
lognormal <- .shifted("lognormal", c("meanlog", "sdlog"))
normal <- .shifted("gaussian", c("mean", "sd"))
rayleigh <- .family("rayleigh", function(mu, sigma) c(scale = exp(mu) / sqrt(2)), identity)
weibull <- .powered("weibull")

# `spread` gives the model's last parameter from survreg's scale.
.survreg <- function(dist, spread) {
  function(x, y, weights = rep(1, length(y)), censored = logical(length(y))) {
    fit <- survival::survreg(survival::Surv(y, !censored) ~ 0 + x, dist = dist, weights = weights, subset = weights > 0)
    stderr <- list(coef = unname(sqrt(diag(fit$var))[seq_len(ncol(x))]))
    rest <- list(stderr = stderr, loglik = fit$loglik[2], converged = .finished(fit))
    c(list(coef = unname(coef(fit))), spread(fit$scale), rest)
  }
}

# By default coxph merges times that nearly tie, as its docs say. That is switched off.
.coxph <- function(ties) {
  function(x, y, weights = rep(1, length(y)), censored = logical(length(y)), entry = NULL) {
    times <- if (is.null(entry)) survival::Surv(y, !censored) else survival::Surv(ifelse(entry > 0, entry, -1), y, !censored)
    fit <- survival::coxph(times ~ x, weights = weights, subset = weights > 0, ties = ties, timefix = FALSE)
    rest <- list(stderr = list(coef = sqrt(diag(fit$var))), loglik = fit$loglik[2], converged = !anyNA(coef(fit)))
    c(list(coef = unname(coef(fit))), rest)
  }
}

cox <- .coxph("efron")
cox__breslow <- .coxph("breslow")
linear <- .survreg("gaussian", function(scale) list(sd = scale))
log_logistic_regression <- .survreg("loglogistic", function(scale) list(shape = 1 / scale))
lognormal_regression <- .survreg("lognormal", function(scale) list(sdlog = scale))
weibull_regression <- .survreg("weibull", function(scale) list(shape = 1 / scale))
