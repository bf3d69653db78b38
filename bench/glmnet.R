# Serves cv.glmnet to peers.py. Each request is a line: file, rows, new rows, columns, alpha, family.
# The file holds y and then all the rows, by columns. The answer is the seconds and the predictions.
suppressMessages(library(glmnet))
input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  words <- strsplit(line, "\t")[[1]]
  sizes <- as.numeric(words[2:4])
  train <- seq_len(sizes[1])
  values <- readBin(words[1], "double", sizes[1] + (sizes[1] + sizes[2]) * sizes[3])
  rows <- matrix(values[-train], ncol = sizes[3])
  x <- rows[train, ]
  set.seed(1)
  start <- Sys.time()
  fit <- suppressWarnings(cv.glmnet(x, values[train], alpha = as.numeric(words[5]), family = words[6]))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cat(sprintf("%.17g", c(seconds, predict(fit, rows[-train, ], s = "lambda.min", type = "response"))), "\n")
  flush(stdout())
}
