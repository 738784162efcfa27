"""Whether two networks are the same up to renaming and flipping nodes.

`profiles` describes what each node computes, whatever weights or rules express it. `graphs` turns
the profiles into a labelled graph, of which every conjugacy is an isomorphism. `matching` goes
through the isomorphisms, and `conjugate` checks each one on all states.

Literal 2k says that node k is on, and literal 2k + 1 that it is off. A mapping is an array that
gives the image of each literal.
"""
