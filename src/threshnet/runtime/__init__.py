"""What every engine needs of the machine: compilation, threads, clusters, time, memory, files."""
