"""AEON on a .bnet file. Reading is timed with the work."""

import time
from pathlib import Path

import biodivine_aeon as aeon

from benchmarks.worker import Timed


def read(path):
    network = aeon.BooleanNetwork.from_file(path, repair_graph=True)
    for node in network.variables():
        if network.get_update_function(node) is None:  # an input, which keeps its value
            network.ensure_regulation({"source": node, "target": node})
            network.set_update_function(node, network.get_variable_name(node))
    return network


def node_count(path):
    return aeon.BooleanNetwork.from_file(path).variable_count()


def compiled(path):
    """The number of nodes, once the rules are in the form that every analysis needs."""
    return aeon.AsynchronousGraph(read(path)).network_variable_count()


def write(source, target):
    """Only the writing is timed."""
    network = aeon.BooleanNetwork.from_file(source)
    start = time.process_time()
    Path(target).write_text(getattr(network, f"to_{Path(target).suffix[1:]}")())
    return Timed(network.variable_count(), time.process_time() - start)


def fixed_points(path):
    return aeon.FixedPoints.symbolic(aeon.AsynchronousGraph(read(path))).cardinality()


def attractors(path):
    return len(aeon.Attractors.attractors(aeon.AsynchronousGraph(read(path))))


def attractors_after_fixed_points(path):
    """Often quicker: it removes the basins of all fixed points first."""
    graph = aeon.AsynchronousGraph(read(path))
    fixed = aeon.FixedPoints.symbolic(graph)
    rest = graph.mk_unit_colored_vertices().minus(aeon.Reachability.reach_bwd(graph, fixed))
    others = [] if rest.is_empty() else aeon.Attractors.xie_beerel(graph, rest)
    return fixed.cardinality() + len(others)


def basins(path):
    """For each attractor, the number of states that can reach it, and that can reach no other."""
    graph = aeon.AsynchronousGraph(read(path))
    found = aeon.Attractors.attractors(graph)
    weak = [aeon.Reachability.reach_bwd(graph, each) for each in found]
    once = twice = graph.mk_empty_colored_vertices()
    for basin in weak:
        once, twice = once.union(basin), twice.union(once.intersect(basin))
    return sorted([basin.cardinality(), basin.minus(twice).cardinality()] for basin in weak)


def trap_spaces(path):
    context = aeon.SymbolicSpaceContext(network := read(path))
    graph = aeon.AsynchronousGraph(network, context)
    return aeon.TrapSpaces.minimal_symbolic(context, graph).cardinality()


def controls(path):
    """The number of minimal sets of up to three holds that turn the node x0 on."""
    network, minimal = read(path), []
    graph = aeon.AsynchronousPerturbationGraph(
        network, sorted({*network.variable_names()} - {"x0"})
    )
    target = graph.mk_subspace_vertices({"x0": True})
    found = aeon.Control.phenotype_permanent(graph, target, size_limit=3).perturbations()
    for holds in sorted((each.perturbed_dict() for each in found), key=len):
        if len(holds) <= 3 and not any(other.items() <= holds.items() for other in minimal):
            minimal.append(holds)
    return len(minimal)
