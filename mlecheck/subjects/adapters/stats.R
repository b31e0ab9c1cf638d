# R's own arima, lm and glm. A column that looks collinear is refused, where by default its coefficient would be NA.

CALLS <- list(arma = "stats::arima", linear = "stats::lm", "*" = "stats::glm")
KNOWN <- list(list(family = "linear", check = "stderr", reason = "lm's errors use the unbiased variance, as its docs say"))

.glm <- function(family) {
  function(x, y, offset = NULL) {
    fit <- stats::glm(y ~ 0 + x, family, offset = offset, singular.ok = FALSE)
    stderr <- list(coef = unname(sqrt(diag(vcov(fit)))))
    list(coef = unname(coef(fit)), stderr = stderr, loglik = c(logLik(fit)), converged = fit$converged)
  }
}

arma <- function(x) {
  fit <- stats::arima(x, c(1, 0, 1))
  found <- list(mean = fit$coef[["intercept"]], ar = fit$coef[["ar1"]], ma = fit$coef[["ma1"]], var = fit$sigma2)
  c(found, loglik = fit$loglik, converged = fit$code == 0)
}

linear <- function(x, y, offset = NULL) {
  fit <- stats::lm(y ~ 0 + x, offset = offset, singular.ok = FALSE)
  stderr <- list(coef = unname(sqrt(diag(vcov(fit)))))
  list(coef = unname(coef(fit)), var = mean(fit$residuals^2), stderr = stderr, loglik = c(logLik(fit)))
}

logit <- .glm(stats::binomial())
poisson_regression <- .glm(stats::poisson())
probit <- .glm(stats::binomial("probit"))
