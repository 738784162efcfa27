"""`control_peers.py PEER FILE.bnet`: a peer's count of trap spaces or controls, and its CPU time.

Run it with a Python that has biodivine-aeon and mpbn. Imports are not timed, and reading is.
"""

import json
import sys
import time
from pathlib import Path

import biodivine_aeon as aeon


def read(path):
    return aeon.BooleanNetwork.from_bnet(Path(path).read_text(), repair_graph=True)


def trap_spaces_by_mpbn(path):
    return sum(1 for _ in mpbn.MPBooleanNetwork(path).attractors())


def trap_spaces_by_aeon(path):
    context = aeon.SymbolicSpaceContext(network := read(path))
    graph = aeon.AsynchronousGraph(network, context)
    return aeon.TrapSpaces.minimal_symbolic(context, graph).cardinality()


def controls_by_aeon(path):
    """The minimal sets of up to three holds that turn the node x0 on."""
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


PEERS = {"mpbn": trap_spaces_by_mpbn, "aeon": trap_spaces_by_aeon, "aeon-control": controls_by_aeon}

if __name__ == "__main__":
    peer, path = sys.argv[1:]
    if peer == "mpbn":
        import mpbn
    start = time.process_time()
    count = PEERS[peer](path)
    print(json.dumps({"count": count, "seconds": time.process_time() - start}))
