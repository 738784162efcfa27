"""Global synthesis: networks with exactly the attractors, periods or maps asked for."""
