# lme4::lmer, by maximum likelihood and by REML.

CALLS <- list("*" = "lme4::lmer")
MODELS <- list(linear_mixed__REML = "linear_mixed(reml)")

.lmer <- function(reml) {
  function(x, y, groups, z = matrix(1, length(y))) {
    fit <- lme4::lmer(y ~ 0 + x + (0 + z | groups), REML = reml)
    covariance <- matrix(lme4::VarCorr(fit)$groups, ncol(z))
    found <- list(coef = unname(lme4::fixef(fit)), group_cov = covariance, sd = sigma(fit))
    c(found, loglik = c(logLik(fit)), converged = fit@optinfo$conv$opt == 0)
  }
}

linear_mixed <- .lmer(FALSE)
linear_mixed__REML <- .lmer(TRUE)
