# Prints the seconds that a logistic fit and one profile interval take, and that interval.
# The argument is a CSV file whose last column is the outcome.
library(MASS)
table <- read.csv(commandArgs(trailingOnly = TRUE), header = FALSE)
outcome <- table[[ncol(table)]]
design <- as.matrix(table[, -ncol(table)])
interval <- function() suppressMessages(confint(glm(outcome ~ design - 1, family = binomial), 2))
ends <- interval()
seconds <- replicate(5, {
  start <- Sys.time()
  interval()
  as.numeric(Sys.time() - start, units = "secs")
})
cat(sprintf("%.15g", c(min(seconds), ends)))
