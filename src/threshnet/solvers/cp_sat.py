"""Exact integer optimisation by CP-SAT, under a deadline and open to Ctrl-C."""

import concurrent.futures
from typing import NamedTuple

from ortools.sat.python import cp_model

from threshnet.runtime.clock import Deadline

_POLL = 0.05


class Outcome(NamedTuple):
    """The best values found, if any, and whether it is proved that there are none better."""

    values: list[int] | None
    proven: bool


def solve(model: cp_model.CpModel, wanted: list[cp_model.IntVar], deadline: Deadline) -> Outcome:
    """Solve a model, and read the `wanted` variables."""
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = deadline.remaining
    solver.parameters.num_workers = 1  # so that one problem has one answer
    solver.parameters.linearization_level = 2
    solver.parameters.catch_sigint_signal = False  # it would take Ctrl-C for a time limit
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.solve, model)
        try:
            while not running.done():
                concurrent.futures.wait([running], _POLL)
        finally:
            while not running.done():  # a request to stop is lost if the search has not begun
                solver.stop_search()
                concurrent.futures.wait([running], _POLL)
    status = running.result()
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Outcome([solver.value(variable) for variable in wanted], status == cp_model.OPTIMAL)
    return Outcome(None, status == cp_model.INFEASIBLE)
