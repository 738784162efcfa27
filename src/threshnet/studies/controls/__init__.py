"""Minimal control sets: the holds that make a target true in all attractors.

`judge` decides one set of holds. If it fails, `refutations` finds the few nodes that the failure
rests on. `search` tries only those larger sets that hold one of these nodes differently.
"""
