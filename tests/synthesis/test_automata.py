import itertools

import numpy as np
import pandas as pd
import pytest

from tests.synthesis.truth import cube, fields, threshold_functions
from threshnet.synthesis import embed_maps
from threshnet.synthesis.cores import fitter


def counter(size, *steps):
    return [(np.arange(size) + step) % size for step in steps]


def constant(size):
    return [np.zeros(size, int)]


def register(length, symbols=2, feedback=lambda state: 0):
    size = symbols**length
    return [
        np.array([(v * symbols + (feedback(v) + k) % symbols) % size for v in range(size)])
        for k in range(symbols)
    ]


def product(first, second):
    return [(one[:, None] * len(other) + other).ravel() for one in first for other in second]


def shuffled(maps, seed=0):
    """The same machine, with its elements renumbered and its maps in another order."""
    rng, maps = np.random.default_rng(seed), np.array(maps)
    numbers = rng.permutation(maps.shape[1])
    return rng.permutation(numbers[maps][:, np.argsort(numbers)])


def checked(maps, **options):
    """Embed the maps, and follow every listed state under every map."""
    machine = embed_maps(maps, **options)
    element_of = dict(zip(map(tuple, machine.states), machine.elements, strict=True))
    assert len(element_of) == len(machine.states)
    assert set(machine.elements) == set(range(len(maps[0])))
    for number, images in enumerate(maps):
        inputs = np.tile(machine.input_values[number], (len(machine.states), 1))
        states = np.hstack([machine.states, inputs])
        for _ in range(machine.steps):
            drive = fields(machine.network, states)
            assert drive.all()  # no ties
            states = np.where(drive > 0, 1, -1)
        assert (states[:, machine.states.shape[1] :] == inputs).all()
        reached = [element_of[tuple(state)] for state in states[:, : machine.states.shape[1]]]
        assert reached == np.array(images)[machine.elements].tolist()
        after = machine.select(number).step(machine.encode(0), machine.steps)
        assert machine.decode(after) == images[0]
    return machine


def random_map(size, seed):
    return [np.random.default_rng(seed).integers(size, size=size)]


LEAST = {
    "one element": ([[0]], 1),
    "cycle of 16": (counter(16, 1), 4),
    "cycle of 64": (counter(64, 1), 6),
    "cycle of 300": (counter(300, 1), 9),
    "tail and cycle": ([[*range(1, 50), 20]], 6),
    "tree": (register(6)[:1], 6),
    "identity": (counter(20, 0), 5),
    "constant": (constant(20), 5),
    "register of 16": (register(4), 5),
    "register of 64": (register(6), 7),
    "four symbols": (register(3, 4), 8),
    "repeated maps": (register(4) * 3, 5),
    "register with reset": (register(5) + constant(32), 7),
    "counter with reset": (counter(50, 1) + constant(50), 7),
    "registers of three lengths": (product(register(1), product(register(2), register(3))), 9),
    "register beside a clock": (product(register(3), counter(5, 1)), 7),
    "register beside a memory": (product(register(4), counter(4, 0)), 7),
    "toggle": ([[0, 1], [1, 0]], 3),
}
SMALL = {
    "several cycles": ([np.random.default_rng(0).permutation(64)], 9),
    "random map": (random_map(200, 0), 14),
    "three symbols": (register(4, 3), 10),
    "parity feedback": (register(6, 2, lambda v: (v & 0b110000).bit_count()), 9),
    "other feedback": (register(6, 2, lambda v: (v >> 5) + (v & 10 == 10)), 10),
    "register with hold": (register(5) + counter(32, 0), 11),
    "up and down": (counter(64, 1, -1), 13),
    "up and down, prime": (counter(97, 1, -1), 17),
    "two counters": (product(counter(8, 0, 1), counter(8, 0, 1)), 14),
    "counter and register": (product(counter(8, 1, -1), register(3)), 11),
    "random permutations": (np.random.default_rng(0).permuted([range(30)] * 2, axis=1), 36),
}


@pytest.mark.parametrize("name", LEAST)
def test_structure_gives_the_least_network(name):
    maps, least = LEAST[name]
    for seed in range(2):
        machine = checked(shuffled(maps, seed), timeout=0)
        assert (machine.network.size, machine.proven_optimal) == (least, True)


@pytest.mark.parametrize("name", SMALL)
def test_structure_gives_a_small_network(name):
    maps, most = SMALL[name]
    machine = checked(shuffled(maps), timeout=0)
    assert machine.network.size <= most
    assert not machine.proven_optimal


@pytest.mark.parametrize("name", LEAST | SMALL)
def test_one_state_for_each_element(name):
    maps = shuffled((LEAST | SMALL)[name][0])
    machine = checked(maps, one_state=True, timeout=0)
    assert machine.elements.tolist() == list(range(maps.shape[1]))
    if len(maps) == 1 or (name in LEAST and name != "toggle"):
        assert machine.steps == 1


@pytest.mark.parametrize("free_work", [0, 10**7])  # without any, the last resorts are used
def test_random_maps(monkeypatch, free_work):
    monkeypatch.setattr(fitter, "_FREE_WORK", free_work)
    for seed in range(30):
        rng = np.random.default_rng(seed)
        size = rng.integers(1, 13)
        maps, one_state = (
            rng.integers(rng.integers(1, size + 1), size=(1 + seed % 5, size)),
            seed % 2,
        )
        machine = checked(maps, one_state=one_state, timeout=0)
        assert len(machine.states) == size if one_state else machine.steps == 1


def test_the_search_improves_on_the_construction():
    maps = [[1, 2, 3, 4, 0], [1, 0, 2, 3, 4]]
    assert checked(maps).network.size == 5 < checked(maps, timeout=0).network.size


def test_proofs_match_the_enumeration_of_all_networks():
    """With two nodes and an input, each of four elements has one state."""
    rows = threshold_functions(3) > 0
    assert cube(3)[4].tolist() == [1, -1, -1]  # so the input selects the half of a row
    tables = (2 * rows[:, None] + rows).reshape(-1, 2, 4)
    possible = {
        numbers[table][:, np.argsort(numbers)].tobytes()
        for table in tables
        for numbers in map(np.array, itertools.permutations(range(4)))
    }
    verdicts = []
    for maps in np.random.default_rng(0).integers(4, size=(25, 2, 4)):
        if (maps[0] != maps[1]).any():
            machine, fits = checked(maps), maps.tobytes() in possible
            assert (machine.network.size, machine.proven_optimal) == (4 - fits, True)
            assert (checked(maps, one_state=True).network.size == 3) == fits
            verdicts.append(fits)
    assert 3 < sum(verdicts) < len(verdicts) - 3


def test_inputs_spell_the_number_of_the_map_unless_that_costs_nodes():
    up, down = register(3)
    spelled = checked([up, down, *constant(8), *constant(8)], timeout=0)
    assert spelled.input_values.tolist() == [[-1, -1], [1, -1], [-1, 1], [1, 1]]
    assert checked([up, down, down, up]).input_values.tolist() == [[-1], [1], [1], [-1]]


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_elements_with_names(kind):
    rng, words = np.random.default_rng(0), list(map("".join, itertools.product("ab", repeat=4)))
    maps = [kind({w: w[1:] + new for w in rng.permutation(words).tolist()}) for new in "ab"]
    machine = embed_maps(maps)
    assert machine.network.size == 5
    for word, (number, new) in itertools.product(words, enumerate("ab")):
        assert machine.decode(machine.select(number).step(machine.encode(word))) == word[1:] + new
    assert sorted(machine.to_frame().element) == sorted(machine.to_dict()["element_names"]) == words
    with pytest.raises(ValueError, match="The elements are '"):
        machine.encode(0)


@pytest.mark.parametrize(
    "maps",
    [
        *([], 3, [0, 1], [[]], [[0, 1], [0]], [[0, 2]], [[0.5, 1]], [["a"]], {"f": [0]}, [{}]),
        *([{0: 0}, [0]], [{"a": "b"}], [{"a": []}], [{0: 0}, {0: 0, 1: 0}], [{0: 0, 1: 0}, {0: 0}]),
    ],
)
def test_bad_maps(maps):
    with pytest.raises(ValueError, match=r"[Mm]ap"):
        embed_maps(maps)
