"""One analysis as two jobs: through Python, and through the command."""

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command, elsewhere, script


def through_python(name, draw, analysis, sizes, peer="", work=None, agree=None):
    """`analysis(net)` of `draw(size, rng)`, on a copy that has nothing cached.

    `work(net, run)` prepares the peer's job, and returns a function that does it by `run`, which
    is `elsewhere` or `script`.
    """

    def prepare(size, rng):
        net = draw(size, rng)
        return lambda: analysis(net.replace()), work and work(net, elsewhere)

    return Case(name, prepare, sizes, "nodes", peer, agree)


def both_doors(name, words, draw, analysis, sizes, peer="", work=None, agree=None):
    """The same, and the command of these `words` beside the peer as a script of its own."""
    verb, *options = words.split()

    def prepare(size, rng):
        net = draw(size, rng)
        tn.write(net, path := SCRATCH / ("network.npz" if net.has_weights else "network.bnet"))
        return lambda: command(verb, path, *options), work and work(net, script)

    return [
        through_python(name, draw, analysis, sizes, peer, work, agree),
        Case(f"threshnet {name}", prepare, sizes, "nodes", peer),
    ]


def on_weights(function, *arguments):
    """The peer's job for a function that takes the weights."""
    return lambda net, run: lambda: run(function, net.weights, *arguments)


def on_rules(function, *arguments):
    """The peer's job for a function that reads a .bnet file."""

    def work(net, run):
        tn.write(net, path := SCRATCH / "peer.bnet")
        return lambda: run(function, path, *arguments)

    return work
