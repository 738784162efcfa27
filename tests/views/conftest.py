import io

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import threshnet as tn

AWKWARD = ["$a_{$", "<script>alert(1)</script>", "β-катенин", "=1+1 & {{ 7*7 }}", "y" * 400]


@pytest.fixture
def ax():
    """Axes of the user's own, which have to draw without error afterwards."""
    figure = Figure(figsize=(7, 7), dpi=60)
    FigureCanvasAgg(figure)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="raw")


@pytest.fixture(scope="session")
def yeast():
    return tn.landscape(tn.model("budding-yeast"))


@pytest.fixture(scope="session")
def awkward():
    """Five nodes whose names could be taken for mathematics, markup or a formula."""
    a, b, c, d, e = AWKWARD
    edges = [(a, b, 1), (b, c, 2), (c, a, -1), (c, d, 1), (d, e, -1), (e, d, -1), (a, a, 1)]
    return tn.Network.from_edges(edges, names=AWKWARD)
