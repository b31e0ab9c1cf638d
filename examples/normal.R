# mlecheck check --command "Rscript examples/normal.R" --family normal
# mlecheck check --command "Rscript examples/normal.R unbiased" --family normal

fit <- function(x) list(mean = mean(x), sd = sqrt(mean((x - mean(x))^2)))

# sd() divides by N-1. That is not the maximum of the likelihood.
unbiased <- function(x) list(mean = mean(x), sd = sd(x))

source(Sys.getenv("MLECHECK_R"))
mlecheck_serve(if ("unbiased" %in% commandArgs(TRUE)) unbiased else fit)
