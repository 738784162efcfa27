"""Networks that have exactly the attractors, periods or maps asked for (global synthesis).

The core of a network is the set of states that lie on its attractors.
"""
