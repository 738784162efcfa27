"""Options that take one value or several."""

from typing import Any

import numpy as np


def listed(name: str, given: Any) -> list[Any]:
    """Return one value or several as a list without repeats. `name` is for the error."""
    if isinstance(given, str) or not np.iterable(given):
        return [given]
    if values := list(given):
        return [value for place, value in enumerate(values) if value not in values[:place]]
    raise ValueError(f"`{name}` is empty. Give one value or several.")
