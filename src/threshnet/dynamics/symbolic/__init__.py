"""Exact basins of sparse networks, without visiting every state.

A partial start gives values to some nodes and leaves the others unknown. What is left of the
network's first steps under those values is its *residual*. Partial starts with equal residuals have
equal futures, so one of them can stand for all.

1. The first steps are unrolled into a circuit (`circuit`), whose outputs are the nodes that decide
   the attractor. The circuit falls into parts that share only the network's inputs (`parts`).
2. A straight-line program of bit operations (`program`) evaluates a part in three values for 512
   partial starts at once, and describes their residuals (`gates`, `residuals`). The description is
   hashed to a key of 128 bits (`planes`, `keys`).
3. The order in which the nodes get their values decides the cost, which is estimated while the
   order is chosen (`ordering`). Values of the inputs that act alike are solved once (`plan`).
4. Partial starts are split on one node after another, and merged by their keys (`merging`).
5. The starts that remain are combined across the parts, and run to their cycles (`assembly`).
"""
