"""Trap spaces: subcubes that no update leaves.

`solver` states them as clauses, which gives the maximal ones directly. `minimal` splits the network
into parts, and solves each part with those clauses or through its asynchronous attractors.
"""
