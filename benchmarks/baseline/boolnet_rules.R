# Times BoolNet's search on a .bnet file, and prints JSON.
#   Rscript boolnet_rules.R FILE exhaustive|sat.exhaustive
# Each attractor is given by its states as numbers, in which gene i has bit i - 1. That holds
# for up to 31 genes, and only the exhaustive search gives basins.
suppressMessages(library(BoolNet))
net <- loadNetwork(commandArgs(TRUE)[1])
start <- Sys.time()
found <- getAttractors(net, method=commandArgs(TRUE)[2], returnTable=FALSE)
seconds <- as.numeric(Sys.time() - start, units="secs")
join <- function(items) paste(items, collapse=", ")
attractors <- sapply(found$attractors, function(a) sprintf('{"basin": %.0f, "states": [%s]}', max(a$basinSize, 0, na.rm=TRUE), join(sprintf("%.0f", na.omit(a$involvedStates[1, ])))))
cat(sprintf('{"seconds": %.6f, "genes": [%s], "attractors": [%s]}\n', seconds, join(sprintf('"%s"', net$genes)), join(attractors)))
