"""`asynchronous_peers.py PEER FILE.bnet`: a peer's asynchronous attractors and CPU time, as JSON.

Run it with a Python that has biodivine-aeon and biobalm. Imports are not timed, and reading is.
"""

import json
import sys
import time
from pathlib import Path

import biodivine_aeon as aeon


def by_aeon(network):
    return len(aeon.Attractors.attractors(aeon.AsynchronousGraph(network)))


def by_aeon_after_fixed_points(network):
    """Often quicker: it removes the basins of all fixed points first."""
    graph = aeon.AsynchronousGraph(network)
    fixed = aeon.FixedPoints.symbolic(graph)
    rest = graph.mk_unit_colored_vertices().minus(aeon.Reachability.reach_bwd(graph, fixed))
    others = [] if rest.is_empty() else aeon.Attractors.xie_beerel(graph, rest)
    return fixed.cardinality() + len(others)


def by_biobalm(network):
    """One state of each attractor, without their sizes."""
    diagram = biobalm.SuccessionDiagram(network)
    assert diagram.expand_block()
    return sum(len(diagram.node_attractor_seeds(i, compute=True)) for i in diagram.expanded_ids())


PEERS = {"aeon": by_aeon, "aeon-fixed-first": by_aeon_after_fixed_points, "biobalm": by_biobalm}

if __name__ == "__main__":
    peer, path = sys.argv[1:]
    if peer == "biobalm":
        import biobalm
    start = time.process_time()
    count = PEERS[peer](aeon.BooleanNetwork.from_bnet(Path(path).read_text(), repair_graph=True))
    print(json.dumps({"attractors": count, "seconds": time.process_time() - start}))
