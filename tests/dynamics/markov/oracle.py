"""Asynchronous Markov chains from the definition, as dense matrices. States are text."""

import networkx as nx
import numpy as np

from tests.dynamics.asynchronous import oracle


def rates(graph, states):
    """Every move has rate 1. The rows add up to 0."""
    moves = nx.to_numpy_array(graph, states)
    return moves - np.diag([graph.out_degree(state) for state in states])


def fates(net):
    """The attractors as sorted states, and for each state the chance of ending in each."""
    graph = oracle.transition_graph(net)
    attractors = sorted(map(sorted, nx.attracting_components(graph)))
    ends = {s: row for row, a in zip(np.eye(len(attractors)), attractors, strict=True) for s in a}
    transient = [state for state in graph if state not in ends]
    matrix, count = rates(graph, [*transient, *ends]), len(transient)
    inflow = matrix[:count, count:] @ np.array([*ends.values()])
    solved = np.linalg.solve(-matrix[:count, :count], inflow)
    return attractors, ends | dict(zip(transient, solved, strict=True))


def basins(net):
    """For each attractor's least state, the sizes of its weak and its strong basin."""
    graph = oracle.transition_graph(net)
    weak = {(s := min(a)): {s, *nx.ancestors(graph, s)} for a in nx.attracting_components(graph)}
    others = {s: set().union(*(weak[t] for t in weak if t != s)) for s in weak}
    return {s: (len(weak[s]), len(weak[s] - others[s])) for s in weak}


def activity(graph, states):
    """The long-run share of time that each node is on within an attractor."""
    equations = np.vstack((rates(graph, states).T[1:], np.ones(len(states))))
    chances = np.linalg.solve(equations, np.eye(len(states))[-1])
    return chances @ np.array([[*map(int, state)] for state in states])
