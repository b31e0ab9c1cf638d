# lme4::lmer, by maximum likelihood and by REML. A column that looks collinear is refused, not dropped.

CALLS <- list("*" = "lme4::lmer")
MODELS <- list(linear_mixed__REML = "linear_mixed(reml)")

.lmer <- function(reml) {
  function(x, y, groups, z = matrix(1, length(y))) {
    # By default a singular fit is announced in a message. As a warning it counts against the fit's being silent.
    control <- lme4::lmerControl(check.rankX = "stop.deficient", check.conv.singular = lme4::.makeCC("warning", 1e-4))
    fit <- lme4::lmer(y ~ 0 + x + (0 + z | groups), REML = reml, control = control)
    covariance <- matrix(lme4::VarCorr(fit)$groups, ncol(z))
    found <- list(coef = unname(lme4::fixef(fit)), group_cov = covariance, sd = sigma(fit))
    c(found, loglik = c(logLik(fit)), converged = fit@optinfo$conv$opt == 0)
  }
}

linear_mixed <- .lmer(FALSE)
linear_mixed__REML <- .lmer(TRUE)
