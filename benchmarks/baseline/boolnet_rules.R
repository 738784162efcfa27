# Times BoolNet's exhaustive search on a .bnet file, and prints JSON.
#   Rscript boolnet_rules.R FILE
# Each attractor is given by its states as numbers, in which gene i has bit i - 1.
suppressMessages(library(BoolNet))
net <- loadNetwork(commandArgs(TRUE)[1])
start <- Sys.time()
found <- getAttractors(net, method="exhaustive", returnTable=FALSE)
seconds <- as.numeric(Sys.time() - start, units="secs")
join <- function(items) paste(items, collapse=", ")
attractors <- sapply(found$attractors, function(a) sprintf('{"basin": %.0f, "states": [%s]}', a$basinSize, join(sprintf("%.0f", a$involvedStates))))
cat(sprintf('{"seconds": %.6f, "genes": [%s], "attractors": [%s]}\n', seconds, join(sprintf('"%s"', net$genes)), join(attractors)))
