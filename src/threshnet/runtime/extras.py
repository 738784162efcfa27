"""Libraries that come only with an extra."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs the `{extra}` extra. In threshnet's source folder, run: "
            f"pip install '.[{extra}]'",
            name=module,
        ) from error
