"""Landscapes of networks whose rules need gates."""

import functools
import operator

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.sweep.networks import answer, from_successors
from threshnet.dynamics.sweep import rules


def sum_of_products(seed, size, terms, inputs):
    """A network of rules, and the number of each state's successor, worked out from the terms."""
    rng, numbers = np.random.default_rng(seed), np.arange(2**size)
    texts, successors = {}, np.zeros(2**size, np.int64)
    for node in range(size):
        count, width = (terms, 9) if node < 2 else (rng.integers(1, 4), 2)
        sources = rng.permutation(size)[: inputs if node < 2 else 4]
        products, on = [], np.zeros(2**size, bool)
        for _ in range(count):
            literals = [(j, rng.integers(2)) for j in rng.permutation(sources)[:width]]
            products.append(" & ".join(f"{'' if value else '!'}x{j}" for j, value in literals))
            mask = sum(1 << size - 1 - j for j, _ in literals)
            on |= numbers & mask == sum(value << size - 1 - j for j, value in literals)
        texts[f"x{node}"] = " | ".join(products)
        successors |= on.astype(np.int64) << size - 1 - node
    return tn.Network.from_rules(texts), successors


@pytest.mark.kernels
@pytest.mark.parametrize("most_tabulated", [22, 3])
def test_every_convention_agrees_with_the_oracle(most_tabulated, monkeypatch):
    monkeypatch.setattr(rules, "_MOST_TABULATED", most_tabulated)
    nets = [oracle.random_rule_network(seed + most_tabulated * 100) for seed in range(100)]
    assert sum(net.form.gate_count > 0 for net in nets) > 40
    for net in nets:
        assert answer(tn.landscape(net)) == oracle.landscape(net)


def test_gates_do_not_show_in_basins_or_transients():
    land = tn.landscape(tn.Network.from_rules({"A": "A", "B": "B", "C": "A ^ B"}))
    assert (land.basins.tolist(), land.transients.tolist()) == ([2, 2, 2, 2], [4, 4])
    assert oracle.cycle_texts(land) == [("000",), ("011",), ("101",), ("110",)]


@pytest.mark.kernels
@pytest.mark.parametrize("most_tabulated", [22, 3])
def test_hundreds_of_gates_on_several_threads(most_tabulated, monkeypatch):
    monkeypatch.setattr(rules, "_MOST_TABULATED", most_tabulated)
    monkeypatch.setattr(rules, "_WEIGHTS_PER_CALL", 10**5)
    net, successors = sum_of_products(1, 19, terms=200, inputs=17)
    assert net.form.gate_count > 200
    assert answer(tn.landscape(net, threads=3)) == from_successors(successors)


def test_a_counter_has_one_cycle_through_all_states():
    carries = [" & ".join(["1", *(f"x{j}" for j in range(i))]) for i in range(14)]
    net = tn.Network.from_rules({f"x{i}": f"x{i} ^ ({carry})" for i, carry in enumerate(carries)})
    (cycle,) = tn.landscape(net).attractors
    assert ((cycle.states > 0) @ (1 << np.arange(14))).tolist() == list(range(2**14))


def test_48_free_nodes_and_a_rule_too_wide_for_a_table():
    """Inputs would be read by themselves. Constants that are updated first are not swept."""
    constants = {f"c{i}": i % 3 == 0 for i in range(43)}
    parity = functools.reduce(operator.xor, constants.values())
    core = {"a": "b ^ c", "b": "a & !d | c & e", "c": "d ^ e", "d": "a | !b & c"}
    small = tn.Network.from_rules(core | {"e": f"a ^ d ^ {int(parity)}"})
    wide = core | {"e": " ^ ".join(["a", "d", *constants])} | constants
    net = tn.Network.from_rules(wide, schedule=[list(constants), list("abcde")])
    fixed = "".join(str(int(value)) for value in constants.values())
    expected = [
        (tuple(s + fixed for s in cycle), n << 43) for cycle, n in oracle.landscape(small)[0]
    ]
    assert answer(tn.landscape(net))[0] == expected


def test_a_checkpoint_resumes_on_a_cluster(cluster, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    net, successors = sum_of_products(2, 18, terms=20, inputs=12)
    with pytest.raises(KeyboardInterrupt):
        tn.landscape(net, checkpoint=tmp_path / "run", progress=interrupt)
    land = tn.landscape(net, checkpoint=tmp_path / "run", client=cluster)
    assert answer(land) == from_successors(successors)
    with pytest.raises(ValueError, match="another network"):
        tn.landscape(sum_of_products(3, 18, terms=20, inputs=12)[0], checkpoint=tmp_path / "run")
