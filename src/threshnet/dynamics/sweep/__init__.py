"""The exact landscape, found by sweeping through all states.

Most states of a threshold network are never reached from another state, so the sweep need not
remember every state.

1. A state is one 64-bit word. `layout` chooses the bit of each node, and `plan` builds the tables
   with which one step is a few vector additions (`stepping`, `lanes`). A rule that needs gates
   is looked up in its truth table (`rules`).
2. Neighbouring states often have the same successor. Equal successors are merged, and continue as
   one run that carries their number (`merging`).
3. Runs step in batches until they meet a state in the memo, a hash table of states whose
   attractor and depth are known (`walking`). Runs that take long add their paths to the memo,
   and the few that never meet it are followed to their cycle one by one (`memo`, `memo_sizing`).
4. Threads share the memo and take blocks of states in turn (`engine`). A shard is a group of
   blocks that can run on a cluster and be saved (`shards`, `checkpoint`).
5. The counts of all blocks are added up and turned into a `Landscape` (`assembly`).
"""
