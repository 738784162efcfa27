"""Run a solver that cannot be interrupted in a process that can be ended."""

import math
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from threshnet.errors import Undecided
from threshnet.runtime.clock import OUT_OF_TIME, Deadline

Answer = TypeVar("Answer")

_WORKER = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


def in_subprocess(
    function: Callable[..., Answer], deadline: Deadline, *arguments: object
) -> Answer:
    """Call a module's function in a new process, or raise `Undecided` at the deadline."""
    job = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
    limit = None if math.isinf(deadline.remaining) else deadline.remaining
    program = [sys.executable, "-P", "-c", _WORKER]
    try:
        done = subprocess.run(program, input=job, capture_output=True, timeout=limit, check=True)
    except subprocess.TimeoutExpired:
        raise Undecided(OUT_OF_TIME) from None
    answer: Answer = pickle.loads(done.stdout)
    return answer
