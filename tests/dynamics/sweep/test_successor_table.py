"""The table of successors that stands in for the sweep in a new installation."""

import pickle

import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.sweep import networks
from tests.dynamics.sweep.networks import answer
from threshnet.dynamics.sweep import api, successor_table


@pytest.fixture
def tabulated(monkeypatch):
    """Call a function as a new installation would, and make sure that it does not sweep."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(api, "seconds_left", lambda: 1.0)
            patch.delattr(api, "Engine")
            return function(*arguments, **options)

    return call


@pytest.mark.parametrize("column_bits", [12, 2])
@pytest.mark.parametrize("draw", [oracle.random_network, oracle.random_rule_network])
def test_every_convention_agrees_with_the_oracle(draw, column_bits, tabulated, monkeypatch):
    monkeypatch.setattr(successor_table, "_COLUMN_BITS", column_bits)
    monkeypatch.setattr(successor_table, "_ROWS_AT_ONCE", 8)
    for net in map(draw, range(100 * column_bits, 100 * column_bits + 100)):
        assert answer(tabulated(tn.landscape, net)) == oracle.landscape(net)


@pytest.mark.parametrize(
    "net",
    [
        *(networks.of_kind(kind, 19) for kind in networks.KINDS),
        networks.full_cycle(14),
        networks.full_path(14),
        tn.Network([[1]], held={0: True}),
        tn.Network([[2**59, -(2**59)], [-(2**59), 2**59 - 1]], [1, 2**58]),
    ],
)
def test_the_result_cannot_be_told_from_the_sweep(net, tabulated):
    ours, swept = tabulated(tn.landscape, net), tn.landscape(net)
    assert ours == swept
    assert pickle.loads(pickle.dumps(ours)).evidence == swept.evidence
    assert (ours.basins.dtype, ours.transients.dtype) == (
        swept.basins.dtype,
        swept.transients.dtype,
    )
    assert not ours.basins.flags.writeable


def test_a_search_finds_the_same_attractors(tabulated):
    net = tn.model("emt-22")
    assert tabulated(tn.attractors, net) == tn.attractors(net)


def test_a_timeout(tabulated):
    with pytest.raises(tn.Undecided):
        tabulated(tn.landscape, tn.model("emt-22"), timeout=0)
