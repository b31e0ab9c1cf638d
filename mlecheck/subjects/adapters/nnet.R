# nnet::multinom. It returns a row for each class after the first, or a vector if there are two.

CALLS <- list("*" = "nnet::multinom")

multinomial_logit <- function(x, y, weights = rep(1, length(y))) {
  fit <- nnet::multinom(factor(y) ~ 0 + x, weights = weights, trace = FALSE)
  list(coef = unname(t(rbind(coef(fit)))), loglik = -fit$value, converged = fit$convergence == 0)
}
