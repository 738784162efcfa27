"""Bounds, constructions and tests on a given network."""
