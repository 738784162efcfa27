"""How `embed_maps` finds a network for some maps of a finite set.

The maps are a table, in which `table[k, v]` is the element to which map k sends element v.
`structure` looks for a construction that suits the table, and `search` then tries to save nodes.
"""
