"""Pictures and reports, beside the obvious Matplotlib and NetworkX code. All are saved as PNG."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth.logic import random_model
from benchmarks.harness import command
from threshnet import views
from threshnet.dynamics import Orbit
from threshnet.views.saving import usual_picture
from threshnet.views.style import AutoSizedFigure

FOLDER = tempfile.TemporaryDirectory()
PICTURE, PAGE = Path(FOLDER.name, "picture.png"), Path(FOLDER.name, "page.html")


def network(size, rng, **settings):
    return tn.studies.random_network(size, seed=int(rng.integers(2**32)), **settings)


def pair(result, plain, picture=None):
    """Ours, and `plain` on axes of the size that ours come out at, with the same resolution."""
    sheet = AutoSizedFigure()
    (picture or usual_picture(result))(result, sheet.add_axes((0, 0, 1, 1)))

    def peer():
        figure = Figure(sheet.get_size_inches())
        plain(figure.add_axes((0, 0, 1, 1)))
        figure.savefig(PICTURE, dpi=300, bbox_inches="tight")

    return lambda: views.save_plot(result, PICTURE, picture=picture), peer


def raster(ax, states, names):
    ax.imshow(states.T, aspect="auto")
    if len(names) <= 100:
        ax.set_yticks(range(len(names)), names)


def wiring(size, rng):
    net = network(size, rng, in_degree=2)
    graph = net.to_graph()

    def plain(ax):
        colours = ["b" if weight > 0 else "r" for *_, weight in graph.edges(data="weight")]
        nx.draw_networkx(graph, nx.spring_layout(graph, weight=None), ax=ax, edge_color=colours)

    return pair(net, plain)


def weights(size, rng):
    net = network(size, rng)
    return pair(net, lambda ax: ax.figure.colorbar(ax.imshow(net.weights)), views.plot_weights)


def attractors(size, rng):
    seen = tn.sample(network(size, rng, symmetry=1), 100, asynchronous=True)

    def plain(ax):
        raster(ax, np.vstack([each.states for each in seen.attractors[:20]]), seen.network.names)
        shares = seen.fractions[:20]
        above = ax.inset_axes((0, 0.8, 1, 0.2))
        above.bar_label(above.bar(range(len(shares)), shares))

    return pair(seen, plain)


def trajectory(size, rng):
    orbit = Orbit.of(network(size, rng, in_degree=3), rng.choice([-1, 1], size), max_steps=200)
    return pair(orbit, lambda ax: raster(ax, orbit.states, orbit.network.names))


def transients(size, rng):
    land = tn.landscape(network(size, rng))
    steps = range(len(land.transients))
    return pair(land, lambda ax: ax.bar(steps, land.transients), views.plot_transients)


def flow(size, rng):
    land, places = tn.landscape(network(size, rng)), 1 << np.arange(size)

    def plain(ax):
        after = land.network.step(np.arange(2**size)[:, None] & places > 0) > 0
        nx.draw(nx.DiGraph(enumerate((after @ places).tolist())), ax=ax, node_size=5)

    return pair(land, plain, views.plot_flow)


def screen(size, rng):
    effects = tn.screen(network(size, rng, in_degree=2), method="sample", runs=20, max_steps=50)
    spans = np.abs(effects.intervals[:25].T - effects.distances[:25])
    return pair(
        effects, lambda ax: ax.barh(effects.labels[:25], effects.distances[:25], xerr=spans)
    )


def robustness(size, rng):
    return pair(tn.studies.robustness(network(size, rng, symmetry=1)), None)[0], None


def derrida(size, rng):
    curve = tn.studies.derrida(network(size, rng, in_degree=3), pairs=20)
    return pair(curve, lambda ax: ax.errorbar(curve.distances, curve.means, curve.errors))


def ensemble(count, rng):
    table = tn.ensemble([4, 6], count, symmetry=[-1, 0, 1], seed=int(rng.integers(2**32)))

    def plain(ax):
        for size, rows in table.means().groupby("size"):
            ax.errorbar(rows.symmetry, rows.attractors, rows.attractors_error, label=size)
        ax.legend()

    return pair(table, plain)


def activity(size, rng):
    course = tn.simulate(
        network(size, rng, in_degree=3), 100, temperature=1, runs=50, method="sample"
    )

    def plain(ax):
        raster(ax, course.activity, course.network.names)
        ax.figure.colorbar(ax.images[0])

    return pair(course, plain, views.plot_activity)


def overlaps(steps, rng):
    patterns = rng.choice([-1, 1], (5, 100))
    how = {"start": patterns[0], "patterns": patterns, "temperature": 0.5, "runs": 10}
    course = tn.simulate(tn.learn(patterns), steps, **how)

    def plain(ax):
        for means, errors in zip(course.overlaps.T, 2 * course.overlap_errors.T, strict=True):
            ax.fill_between(range(steps + 1), means - errors, means + errors, alpha=0.2)
            ax.plot(means, label="pattern")
        ax.legend(loc="lower left")

    return pair(course, plain, views.plot_overlaps)


def stationary(size, rng):
    steady = tn.stationary(network(size, rng, symmetry=1), temperature=1, asynchronous=True)

    def plain(ax):
        ax.bar_label(ax.barh(steady.network.names, steady.activity))

    return pair(steady, plain)


def phenotypes(size, rng):
    found = tn.sample(network(100, rng, symmetry=1), 1000, asynchronous=True)
    table = found.phenotypes(range(size))

    def plain(ax):
        top = table[:32]
        raster(ax, (top.iloc[:, :size] == "on").to_numpy(), top.columns[:size])
        above = ax.inset_axes((0, 0.8, 1, 0.2))
        above.bar_label(above.bar(range(len(top)), top.fraction))

    return pair(table, plain)


def portrait(size, rng):
    field = tn.MeanField.from_samples(rng.normal(size=(20, size)), 0.2)
    ticks, plane = np.linspace(-1.5, 1.5, 60), np.eye(2, size)

    def plain(ax):
        velocity = field.velocity(np.stack(np.meshgrid(ticks, ticks), axis=2) @ plane) @ plane.T
        ax.streamplot(ticks, ticks, velocity[..., 0], velocity[..., 1])

    return pair(field, plain)


def phase_diagram(points, rng):
    grid = 1 + np.arange(points), np.linspace(0, 1, points)
    return pair(tn.learning.phase_diagram(40, *grid, trials=2, steps=2), None)[0], None


def report(draw, **options):
    def prepare(size, rng):
        net = draw(size, rng)
        return lambda: views.report(net, PAGE, timeout=0.5, **options), None

    return prepare


def sparse(size, rng):
    return network(size, rng, in_degree=2)


def network_command(name, target, *options):
    def prepare(size, rng):
        tn.write(sparse(size, rng), path := Path(FOLDER.name, "network.json"))
        return lambda: command(name, path, "-o", target, *options), None

    return prepare


def portrait_command(size, rng):
    moment = ";".join(",".join(map(str, row)) for row in np.diag(rng.uniform(1, 2, size)))
    return lambda: command("portrait", moment, "--crosstalk", 0.1, "-o", PICTURE), None


CASES = [
    Case("plot_wiring", wiring, (5, 70, 700), "nodes", "NetworkX"),
    Case("plot_weights", weights, (120, 1000, 3200), "nodes", "Matplotlib"),
    Case("plot_attractors", attractors, (10, 70, 700), "nodes", "Matplotlib"),
    Case("plot_trajectory", trajectory, (10, 1000, 10_000), "nodes", "Matplotlib"),
    Case("plot_transients", transients, (8, 20, 23), "nodes", "Matplotlib"),
    Case("plot_flow", flow, (5, 9, 12), "nodes", "NetworkX"),
    Case("plot_screen", screen, (5, 30, 300), "nodes", "Matplotlib"),
    Case("plot_robustness", robustness, (5, 14, 18), "nodes"),
    Case("plot_derrida", derrida, (10, 300, 3000), "nodes", "Matplotlib"),
    Case("plot_ensemble", ensemble, (5, 200, 2000), "networks a point", "Matplotlib"),
    Case("plot_phase_portrait", portrait, (2, 300, 3000), "weights", "Matplotlib"),
    Case("plot_activity", activity, (20, 300, 3000), "nodes", "Matplotlib"),
    Case("plot_overlaps", overlaps, (20, 1000, 10_000), "steps", "Matplotlib"),
    Case("plot_stationary", stationary, (5, 16, 19), "nodes", "Matplotlib"),
    Case("plot_phenotypes", phenotypes, (2, 8, 80), "markers", "Matplotlib"),
    Case("plot_phase_diagram", phase_diagram, (2, 6, 19), "loads and temperatures"),
    Case("report", report(sparse), (10, 300, 3000), "nodes"),
    Case(
        "report, asynchronous logic",
        report(random_model, asynchronous=True),
        (10, 50, 500),
        "nodes",
    ),
    Case(
        "threshnet report",
        network_command("report", PAGE, "--timeout", 0.5),
        (10, 70, 700),
        "nodes",
    ),
    Case("threshnet plot", network_command("plot", PICTURE), (10, 70, 700), "nodes"),
    Case("threshnet portrait", portrait_command, (2, 10, 30), "weights"),
]
