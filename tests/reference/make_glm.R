# Writes glm.json: profile intervals of four regressions, from R and MASS.
#   Rscript make_glm.R > glm.json
# `confint` interpolates the profile with a spline. `exact` solves for each end by refitting.
# The data are R's and MASS's; `source` credits each set as its help page does.
library(MASS)

numbers <- function(x) paste0("[", paste(sprintf("%.15g", x), collapse = ","), "]")
rows <- function(m) paste0("[", paste(apply(m, 1, numbers), collapse = ","), "]")
tight <- glm.control(epsilon = 1e-14, maxit = 200)

exact_ends <- function(fit, rough) {
  design <- model.matrix(fit)
  offset <- if (is.null(fit$offset)) 0 else fit$offset
  t(sapply(seq_len(ncol(design)), function(k) {
    excess <- function(b) {
      refit <- glm.fit(design[, -k, drop = FALSE], fit$y, fit$prior.weights,
                       offset = offset + b * design[, k], family = fit$family, control = tight)
      refit$deviance - fit$deviance - qchisq(0.95, 1)
    }
    sapply(rough[k, ], function(b) uniroot(excess, b + c(-1, 1) * diff(rough[k, ]) / 20, tol = 1e-14)$root)
  }))
}

case <- function(name, source, formula, family, data) {
  fit <- glm(formula, family, data, control = tight)
  rough <- suppressMessages(confint(fit))
  sizes <- if (is.null(fit$offset)) fit$prior.weights else exp(fit$offset)
  sprintf(paste0('{"name":"%s","source":"%s","family":"%s",\n"design":%s,\n"response":%s,\n"sizes":%s,\n',
                 '"log_likelihood":%.15g,"coefficients":%s,"errors":%s,\n"confint":%s,\n"exact":%s}'),
          name, source, fit$family$family, rows(model.matrix(fit)),
          numbers(round(fit$y * fit$prior.weights)), numbers(sizes), logLik(fit), numbers(coef(fit)),
          numbers(sqrt(diag(vcov(fit)))), rows(rough), rows(exact_ends(fit, rough)))
}

insurance <- transform(Insurance, Group = factor(Group, ordered = FALSE), Age = factor(Age, ordered = FALSE))
cat("[", paste(
  case("birthwt", "Hosmer and Lemeshow (1989), Applied Logistic Regression",
       low ~ age + lwt + factor(race) + smoke + ptl + ht + ui, binomial, birthwt),
  case("menarche", "Milicer and Szczotka (1966), Human Biology 38",
       cbind(Menarche, Total - Menarche) ~ Age, binomial, menarche),
  case("warpbreaks", "Tippett (1950), Technological Applications of Statistics",
       breaks ~ wool + tension, poisson, warpbreaks),
  case("Insurance", "Baxter, Coutts and Ross (1980), 21st International Congress of Actuaries",
       Claims ~ Group + Age + offset(log(Holders)), poisson, insurance),
  sep = ",\n"), "]\n", sep = "")
