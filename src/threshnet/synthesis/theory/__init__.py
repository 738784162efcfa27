"""Bounds, constructions and tests from Accardi and Aiello's paper, and network equivalence."""
