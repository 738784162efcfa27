"""Exact analysis of asynchronous dynamics, in which one random node is updated at a time.

`rules` holds a network in the form that the kernels read, and `subcubes` evaluates the rules on
subcubes. `decomposition` splits a network into parts. A small or dense part is solved with
`bit_sets`, and any other part by listing `candidates` and sorting out the `survivors`. The search
gives one state of each attractor, from which `extent` finds its subcube, size and states.
"""
