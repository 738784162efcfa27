import networkx as nx
import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.asynchronous import oracle
from tests.dynamics.asynchronous.networks import small_network
from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.rules import rules_of
from threshnet.dynamics.asynchronous.subcubes import hulls, propagated
from threshnet.network import Subcube, from_text, to_text
from threshnet.runtime.clock import Deadline


def text(values):
    return str(Subcube.from_values(values))


def test_hulls_and_constants_use_the_whole_rule():
    for seed in range(80):
        net, rng = (
            small_network(seed).replace(held=None, schedule=None),
            np.random.default_rng(seed),
        )
        rules, graph = rules_of(net.form), oracle.transition_graph(net)
        for subcube in rng.integers(3, size=(3, net.size)):
            assert text(hulls(rules, subcube)) == oracle.hull(graph, text(subcube))
        pattern, before = "?" * net.size, None
        while pattern != before:
            after = to_text(net.step(oracle.states_in(pattern)))
            pattern, before = oracle.subcube(after), pattern
        assert text(propagated(rules, rules.whole_space())) == pattern


def test_a_rule_can_be_constant_although_its_gates_are_not():
    net = tn.Network.from_rules({"X": "(S & A) | (!S & B)"}, names=["X", "S", "A", "B"])
    assert text(propagated(rules_of(net.form), Subcube("??11").values)) == "1?11"


@pytest.mark.parametrize("forward", [True, False])
def test_a_closure_has_what_a_state_reaches_or_is_reached_from(forward):
    for seed, size in (4, 5), (6, 10), (3, 10):
        net = small_network(seed, size).replace(held=None)
        graph, start = oracle.transition_graph(net), "1" * size
        space = StateSpace(rules_of(net.form), Deadline(None))
        closure = Closure(space, forward=forward)
        closure.add(space.numbers(from_text([start]).view(np.int8)))
        closure.close()
        expected = {start, *(nx.descendants if forward else nx.ancestors)(graph, start)}
        assert (set(to_text(closure.states())), closure.count) == (expected, len(expected))
        assert text(closure.subcube()) == oracle.subcube(expected)
