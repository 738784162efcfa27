"""Exact chances under random updates: fates, long-run activity, time courses and noise.

`fates` cuts a network into parts, and `absorption` lets the probability `mass` of each part flow
into its attractors. A chain whose states are listed (`chains`) is solved by `elimination` if it is
small, and otherwise by `iteration`, which proves a bound on its error.

`courses` and `steady_state` follow all `free_states` of a network through its `transitions`, with
or without noise.
"""
