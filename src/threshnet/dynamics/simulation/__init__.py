"""Following runs to their attractors, for the search, for sampling and for studies."""
