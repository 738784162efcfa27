"""biobalm on a .bnet file. Reading is timed with the work."""

import biobalm

from benchmarks.baseline.by_aeon import read


def attractors(path):
    """The number of attractors. It finds one state of each, without their sizes."""
    diagram = biobalm.SuccessionDiagram(read(path))
    assert diagram.expand_block()
    return sum(len(diagram.node_attractor_seeds(i, compute=True)) for i in diagram.expanded_ids())
