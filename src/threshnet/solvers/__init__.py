"""General solvers: SAT, integer optimisation, exact linear inequalities and hitting sets."""
