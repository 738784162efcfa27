import pytest
from pysat.examples.genhard import PHP

import threshnet as tn
from threshnet.runtime.clock import Deadline
from threshnet.solvers.sat import Solver


def test_a_proof_may_take_many_budgets():
    with Solver(bootstrap_with=PHP(7).clauses) as solver:
        assert solver.attempt() is None
        assert solver.decide(Deadline(None)) is False


def test_models_and_cores():
    with Solver(bootstrap_with=[[1, 2], [3, -3]]) as solver:
        assert solver.decide(Deadline(None), [-1])
        assert solver.get_model()[:2] == [-1, 2]
        assert not solver.decide(Deadline(None), [3, -1, -2])
        assert sorted(solver.get_core()) == [-2, -1]


def test_the_deadline_holds_inside_a_hopeless_proof():
    with Solver(bootstrap_with=PHP(20).clauses) as solver, pytest.raises(tn.Undecided):
        solver.decide(Deadline(0.1))
