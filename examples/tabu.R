# bnlearn's tabu search as a program: Rscript examples/tabu.R {data} {out}
suppressMessages(library(bnlearn))
paths <- commandArgs(TRUE)
data <- read.csv(paths[1], colClasses = "factor", check.names = FALSE, na.strings = "")
data <- data[sapply(data, nlevels) > 1] # bnlearn rejects a constant column
write.csv(arcs(tabu(data)), paths[2], row.names = FALSE)
