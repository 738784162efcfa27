"""From wanted dynamics to weights, or to a proof that there are none.

The user's `tables` become a `request`, which is a `chart` of states and transitions with words
for its messages. With a `wiring` that is a `problem`, whose parts are the inequalities of
`solving`. `transitions` and `cores` build on that, and return a `design` or explain `conflicts`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
