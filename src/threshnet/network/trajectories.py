"""Following one state until it repeats."""

import numpy as np

from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits
from threshnet.runtime.bits import hash_keys, pack
from threshnet.runtime.memory import require_memory

_BYTES_A_STATE, _BYTES_A_NODE = 100, 12  # in the set of states seen, and in the result


def visit(form: IntegerForm, start: Bits, max_steps: int | None) -> Bits:
    """The distinct states from `start` on, in order."""
    seen = dict.fromkeys(hash_keys(pack(start[None])))
    stretches = [start[None]]
    while max_steps is None or len(seen) <= max_steps:
        before = len(seen)
        length = 4 + before // 4  # in stretches, for speed, that overshoot by little
        length = length if max_steps is None else min(length, max_steps + 1 - before)
        require_memory(
            (before + length) * (_BYTES_A_STATE + _BYTES_A_NODE * form.size),
            f"No state has repeated in {before:,} steps; set `max_steps`. Going on",
        )
        stretch = form.orbit(stretches[-1][-1], length)
        seen.update(dict.fromkeys(hash_keys(pack(stretch))))
        # After the first repeat nothing is new, so the new states are the first ones.
        stretches.append(stretch[: len(seen) - before])
        if len(seen) < before + length:
            break
    return np.concatenate(stretches)
