"""Activity against time, with or without noise.

`api` checks the options into a `protocol`, and chooses between the exact engine of `markov` and the
`sampler`. The sampler runs the kernel of `updates` on the weights as `layout` rounds them, and
`decisions` settles each update.
"""
