# mlecheck check --command "Rscript examples/arma.R 1 1 ML" --family "arma(1,1)"
# mlecheck check --command "Rscript examples/arma.R 1 1 CSS" --family "arma(1,1,conditional)"
#
# With ML it fails on `unit-root` data: there arima() can stop short, and report a loglik that its answer does not have.

words <- commandArgs(TRUE)
p <- as.integer(words[1])
q <- as.integer(words[2])

# What arima() calls the intercept is the mean.
named <- function(values) {
  values <- unname(values)
  Filter(length, list(mean = values[p + q + 1], ar = values[seq_len(p)], ma = values[p + seq_len(q)]))
}

fit <- function(x) {
  found <- arima(x, c(p, 0, q), method = words[3], optim.control = list(reltol = 1e-12, maxit = 1000))
  answer <- c(named(found$coef), sd = sqrt(found$sigma2), converged = found$code == 0)
  if (words[3] == "CSS") answer else c(answer, list(loglik = found$loglik, stderr = named(sqrt(diag(found$var.coef)))))
}

source(Sys.getenv("MLECHECK_R"))
mlecheck_serve(fit)
