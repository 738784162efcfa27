"""Asynchronous dynamics from the definition, in plain Python. States and subcubes are text."""

import itertools

import networkx as nx

from tests import oracle


def transition_graph(net):
    """Every state, with an edge for each move of one free node."""
    update, graph = oracle.updater(net), nx.DiGraph()
    for state in oracle.all_states(net):
        graph.add_node(source := oracle.text(state))
        for node in net.free.tolist():
            if (value := update(node, state)) != state[node]:
                graph.add_edge(source, oracle.text((*state[:node], value, *state[node + 1 :])))
    return graph


def attractors(net):
    """Each attractor as its sorted states, by least state."""
    return sorted(map(sorted, nx.attracting_components(transition_graph(net))))


def subcube(states):
    """The smallest subcube that holds some states."""
    return "".join(c[0] if len(set(c)) == 1 else "?" for c in zip(*states, strict=True))


def states_in(pattern):
    return ["".join(s) for s in itertools.product(*("01" if c == "?" else c for c in pattern))]


def hull(graph, pattern):
    """The smallest trap space that holds a subcube."""
    while True:
        states = states_in(pattern)
        wider = subcube([*states, *(after for state in states for after in graph[state])])
        if wider == pattern:
            return pattern
        pattern = wider
