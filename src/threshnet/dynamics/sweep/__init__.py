"""The exact landscape: merge, then walk.

Threshold networks contract hard, so there is no need to remember every state.

1. A state is a word, and one step is a few vector additions from tables (`plan`, `words`).
2. Neighbouring states mostly share a successor. Equal successors are merged, and go on as one
   walker with a count (`merging`).
3. Walkers step in batches until they meet a state whose fate is in the memo (`walking`).
   Those that take long teach it shortcuts, and the few that never meet it are followed to their
   cycle one by one (`memo`, `room`).
4. Threads share the memo and take blocks of states in turn (`engine`). Shards of blocks can run
   on a cluster and be saved (`shards`, `ledger`). Their tallies make the landscape (`assembly`).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
