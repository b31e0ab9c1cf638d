"""What other libraries and textbooks call the models. A synonym is only suggested, since parameters may differ."""

import re

_SYNONYMS = {
    "normal": "gaussian gauss norm",
    "student_t": "t student students_t",
    "lognormal": "lnorm lognorm log_gaussian",
    "exponential": "exp expon",
    "negative_binomial": "nbinom negbin negbinom nb",
    "poisson": "pois",
    "geometric": "geom",
    "uniform": "unif",
    "logistic": "logis",
    "log_logistic": "llogis fisk",
    "laplace": "double_exponential",
    "cauchy": "lorentz lorentzian",
    "weibull": "weibull_min",
    "frechet": "invweibull inverse_weibull",
    "gumbel": "gumbel_r gumbel_max",
    "gumbel_min": "gumbel_l",
    "gev": "genextreme generalized_extreme_value generalised_extreme_value",
    "gpd": "genpareto generalized_pareto generalised_pareto",
    "half_normal": "halfnorm",
    "inverse_gamma": "invgamma",
    "inverse_gaussian": "invgauss wald",
    "mvnormal": "mvn mvnorm multivariate_normal multivariate_gaussian",
    "zero_inflated_poisson": "zip",
    "normal_mixture": "gmm gaussian_mixture",
    "linear": "ols lm linear_regression least_squares tobit",
    "logit": "logistic_regression logit_regression",
    "probit": "probit_regression",
    "weibull_regression": "survreg weibull_aft",
    "negative_binomial_regression": "glm_nb",
    "beta_regression": "betareg",
    "multinomial_logit": "mnlogit multinom softmax",
    "ordered_logit": "polr proportional_odds ordinal_logit",
    "cox": "coxph cox_ph proportional_hazards",
    "arma": "arima ar ma",
}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def model_meant(name: str, models: tuple[str, ...]) -> str | None:
    """The one of `models` for which `name` is another word, ignoring case and punctuation."""
    for model in models:
        if _letters(name) in map(_letters, [model, *_SYNONYMS.get(model, "").split()]):
            return model
    return None
