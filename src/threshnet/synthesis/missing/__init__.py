"""Transitions in which some values are missing.

`guesses` proposes fillings in floating point. `search` tests them exactly, and turns to a SAT
solver with the `clauses` that each failure teaches. `optimal` and `forced` ask that search which
filling is best, and what all fillings share.
"""
