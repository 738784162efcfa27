"""Counting the fixed points of a sparse network, as a model counter counts solutions.

Fix one node, propagate what follows, and split the remaining conditions into independent
components. Each component is counted in the same way, and its count is cached (Sang et al., 2004).
The order of the nodes comes from a tree decomposition (Korhonen and Järvisalo, 2021).
The same propagation, without components, also lists fixed points.
"""
