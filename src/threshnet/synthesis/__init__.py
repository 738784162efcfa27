"""Find weights that give wanted dynamics, or prove that there are none.

`tables` parses the user's states into a `Request`: the required transitions, with labels for error
messages. A `Problem` joins these transitions with a `Wiring`, and splits them into the linear
inequalities that `solvers` decides. `transitions` and `cores` hold the searches. They return a
`Design`, or raise an error that `conflicts` puts into words.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
