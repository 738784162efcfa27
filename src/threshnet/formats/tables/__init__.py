"""Tables in text files and workbooks: edge lists, matrices, thresholds and states."""
