"""Opening a stored network whose weights are too far apart to be analysed."""

import contextlib
import warnings
from typing import Any

from threshnet.network import Network
from threshnet.network.whole_rows import RangeTooWide


class _Unanalysable(Network):
    """It has all its numbers, so that `replace` can mend them. Any analysis raises the error."""

    inputs = ()

    def __init__(self, **fields: Any) -> None:
        with contextlib.suppress(RangeTooWide):
            super().__init__(**fields)


def stored_network(**fields: Any) -> Network:
    """Build the network of one of our own files, which must open whatever it holds."""
    try:
        return Network(**fields)
    except RangeTooWide as error:
        warnings.warn(f"This network opens, but cannot be analysed. {error}", stacklevel=3)
        return _Unanalysable(**fields)
