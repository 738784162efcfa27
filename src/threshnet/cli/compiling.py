"""Explaining the wait while Numba compiles."""

import contextlib
from collections.abc import Iterator

from threshnet.cli.output import note

_PATIENCE = 2.0  # seconds of compilation, in all, before the notice is shown
_NOTICE = (
    "Compiling for this machine. Later runs reuse the result, provided that the installation, "
    "your home or NUMBA_CACHE_DIR is writable."
)


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once, on standard error, when compilation has taken long."""
    from threshnet.runtime.compilation import after_compiling_for

    with after_compiling_for(_PATIENCE, lambda: note(_NOTICE)):
        yield
