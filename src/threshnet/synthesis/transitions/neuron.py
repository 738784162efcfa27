"""One neuron from examples: is a Boolean function a threshold function, and with which weights?"""

import numpy as np
from numpy.typing import ArrayLike

from threshnet.errors import Unrealizable
from threshnet.logic.fitting import fit_examples
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Conflict


def fit_neuron(
    inputs: ArrayLike, outputs: ArrayLike, *, timeout: float | None = None
) -> tuple[Integers, float]:
    """Small integer weights and a threshold with which one 0/1 neuron gives these outputs.

    Parameters
    ----------
    inputs
        An example in each row, as booleans or 0 and 1. It may be a whole truth table.
    outputs
        Whether the neuron is on after each.
    timeout
        Seconds after which to raise `Undecided`. By default there is no limit.

    Returns
    -------
    weights, threshold
        The neuron is on exactly if `weights @ u > threshold`. The threshold is an integer plus a
        half, so no input is a tie.

    Raises
    ------
    Unrealizable
        If there are no such weights. Its `certificate` is positive on the examples that conflict.

    Examples
    --------
    >>> fit_neuron([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 0])
    (array([ 1, -1]), 0.5)
    """
    examples, wanted = np.asarray(inputs), np.asarray(outputs)
    if examples.ndim != 2 or wanted.shape != examples.shape[:1]:
        raise ValueError(
            f"Expected inputs (examples, k) and outputs (examples,), got shapes {examples.shape} "
            f"and {wanted.shape}."
        )
    for values in (examples, wanted):
        if (bad := values[(values != 0) & (values != 1)]).size:
            raise ValueError(f"Inputs and outputs hold only 0 and 1, got {bad[0]}.")
    found = fit_examples(examples == 1, wanted == 1, Deadline(timeout))
    if isinstance(found, Conflict):
        certificate = np.zeros(len(wanted), object)
        certificate[found.rows] = found.multipliers
        raise Unrealizable(
            f"This is no threshold function: examples {found.rows.tolist()} conflict.",
            neuron=0,
            certificate=certificate.tolist(),
        )
    return found
