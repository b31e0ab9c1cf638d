# nlme::lme, by maximum likelihood and by REML. Where it does not converge, it stops with an error.

CALLS <- list("*" = "nlme::lme")
MODELS <- list(linear_mixed__REML = "linear_mixed(reml)")

.lme <- function(method) {
  function(x, y, groups, z = matrix(1, length(y))) {
    table <- data.frame(y, groups, x = I(x), z = I(z))
    fit <- nlme::lme(y ~ 0 + x, table, ~ 0 + z | groups, method = method)
    covariance <- matrix(nlme::getVarCov(fit), ncol(z))
    list(coef = unname(nlme::fixef(fit)), group_cov = covariance, sd = fit$sigma, loglik = fit$logLik)
  }
}

linear_mixed <- .lme("ML")
linear_mixed__REML <- .lme("REML")
