import pytest

import threshnet as tn
from tests import oracle
from threshnet.formats import model_names, model_notes


@pytest.mark.parametrize(
    ("name", "basins"),
    [
        ("budding-yeast", [1764, 151, 109, 9, 7, 7, 1]),
        ("fission-yeast", [762, 208, 18, 18, *[2] * 9]),
        ("c-elegans", [219, 16, 12, 5, 4]),
        ("arabidopsis", [1792, 1344, 448, 256, 192, 64]),
    ],
)
def test_basins(name, basins):
    assert [basin for _, basin in oracle.landscape(tn.model(name))[0]] == basins


@pytest.mark.parametrize(
    ("name", "edges", "state"),
    [
        ("emt-22", 82, "1000000000000111111111"),
        ("emt-26", 100, "00101100111111111000000000"),
        ("sclc-33", 357, "001000000000101010100001100000111"),
    ],
)
def test_published_sizes_and_steady_states(name, edges, state):
    net = tn.model(name)
    assert len(net.edges()) == edges
    assert oracle.text(net.step(state)) == state


def test_the_largest_model_has_its_published_size():
    net = tn.model("emt-72")
    assert (net.size, len(net.edges())) == (72, 142)


def test_every_model_has_its_citation():
    assert len(model_names()) == 8
    assert all("(" in model_notes(name)["citation"] for name in model_names())


def test_an_unknown_model():
    for name in "budding_yeast", "../budding-yeast":
        with pytest.raises(ValueError, match="Did you mean 'budding-yeast'"):
            tn.model(name)
