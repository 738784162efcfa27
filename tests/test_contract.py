"""What holds for the whole public interface: results, time limits and descriptions."""

import inspect
import json
import pickle
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from threshnet import learning, studies, synthesis
from threshnet.results import Result

PACKAGES = tn.network, tn.dynamics, synthesis, learning, studies, tn.formats, tn.views
PUBLIC = {name: getattr(package, name) for package in PACKAGES for name in package.__all__}

YEAST = tn.model("budding-yeast")
RULES = tn.Network.from_rules({"P": "!Q | S", "Q": "P ^ R", "R": "P & Q"})
RNG = np.random.default_rng(0)
STATES = RNG.choice([-1, 1], (4, 12))
DENSE, OTHER = (tn.Network(RNG.integers(-9, 10, (12, 12))) for _ in range(2))
COLLAPSING = synthesis.collapsing_network(STATES[0])

# One small job for each function that can run long.
JOBS = {
    "attractors": partial(tn.attractors, RULES),
    "attractors, asynchronous": partial(tn.attractors, RULES, asynchronous=True),
    "count_fixed_points": partial(tn.count_fixed_points, YEAST),
    "landscape": partial(tn.landscape, YEAST),
    "landscape, asynchronous": partial(tn.landscape, RULES, asynchronous=True),
    "sample": partial(tn.sample, YEAST, 100),
    "sample, asynchronous": partial(tn.sample, RULES, 100, asynchronous=True),
    "simulate": partial(tn.simulate, YEAST, 3),
    "simulate, sampled": partial(tn.simulate, YEAST, 3, method="sample", runs=10),
    "stationary": partial(tn.stationary, tn.Network([[0, 1], [-1, 0]]), temperature=1),
    "trap_spaces": partial(tn.trap_spaces, RULES),
    "control": partial(tn.control, RULES, {"P": True}),
    "screen": partial(tn.screen, RULES),
    "screen, sampled": partial(tn.screen, RULES, method="sample", runs=100),
    "robustness": lambda **limit: studies.robustness(tn.landscape(YEAST), **limit),
    "ensemble": partial(tn.ensemble, 5, 4),
    "derrida": partial(studies.derrida, YEAST, pairs=10),
    "synthesize": partial(tn.synthesize, [STATES]),
    "synthesize_core": partial(tn.synthesize_core, [STATES[:2]]),
    "continuations": partial(tn.continuations, RNG.choice([-1, 1], (6, 7))),
    "embed": partial(tn.embed, [1, 2]),
    "embed_maps": partial(synthesis.embed_maps, [[1, 2, 0], [1, 0, 2]]),
    "equivalent": partial(synthesis.equivalent, DENSE, OTHER),
    "conjugate": partial(synthesis.conjugate, DENSE, DENSE),
    "forced_signs": lambda **limit: synthesis.forced_signs(tn.synthesize([STATES]), **limit),
    "degeneration": partial(synthesis.degeneration, DENSE),
    "capacity": partial(learning.capacity, 20, trials=2),
    "capacity_curve": partial(learning.capacity_curve, 20, [0, 0.1], trials=2),
    "coevolve": lambda **limit: learning.coevolve(tn.learn(STATES), 5, patterns=STATES, **limit),
    "phase_diagram": partial(learning.phase_diagram, 20, [2], [0.1], trials=2),
    "recall": partial(learning.recall, DENSE, STATES),
}
WITHOUT_TIMEOUT = {
    "Orbit": partial(tn.dynamics.Orbit.of, YEAST, YEAST.state("Cln3")),
    "Equilibria": lambda: tn.MeanField(np.diag([2.0, 1.0]), 0.1).equilibria,
}
# These finish the small jobs above before they first look at the clock.
LARGER = {
    "attractors": partial(tn.attractors, tn.model("emt-22")),
    "embed": partial(tn.embed, [1, 2, 3, 4, 5]),
    "equivalent": partial(
        synthesis.equivalent, tn.Network(np.ones((31, 31))), tn.Network(99 + np.eye(31))
    ),
}


def check_contract(result, again, folder):
    assert result.evidence in ("exact", "estimate", "partial")
    assert result.summary()
    assert isinstance(result.to_frame(), pd.DataFrame)
    data = result.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    assert data["evidence"] == result.evidence
    result.to_csv(folder / "table.csv")
    assert len(pd.read_csv(folder / "table.csv")) == len(result.to_frame())
    parts = [result]
    if isinstance(result, tn.dynamics.attractor_result.AttractorResult):
        parts += result.attractors, result.attractors[0], result.network
        assert result.attractors[0] == again.attractors[0]
    for part in parts:
        copy = pickle.loads(pickle.dumps(part))
        assert (copy, hash(copy)) == (part, hash(part))
    assert (again, hash(again)) == (result, hash(result))
    assert result != tn.landscape(DENSE)


def test_every_result_keeps_the_contract(tmp_path):
    report = partial(tn.views.report, tn.Network([[-1]]), tmp_path / "report.html", timeout=600)
    seen, counting = set(), JOBS["count_fixed_points"]  # which gives a plain number
    # Without a time limit, the clock cannot decide which answer is found.
    jobs = [partial(job, timeout=None) for job in JOBS.values() if job is not counting]
    for job in [*jobs, *WITHOUT_TIMEOUT.values(), report]:
        check_contract(result := job(), job(), tmp_path)
        seen.add(type(result))
    assert seen == {x for x in PUBLIC.values() if inspect.isclass(x) and issubclass(x, Result)}


@pytest.mark.parametrize("name", JOBS)
def test_with_no_time_nothing_passes_for_an_answer(name):
    try:
        result = (JOBS | LARGER)[name](timeout=0)
    except tn.Undecided:
        return
    assert result.evidence == "partial"


def described(thing):
    """The names in the numpydoc sections of a function, or of a class and its bases."""
    sources = thing.__mro__ if inspect.isclass(thing) else [thing]
    text = "\n".join(inspect.getdoc(source) or "" for source in sources)
    return set(re.findall(r"\w+", " ".join(re.findall(r"^([*\w, ]+).*\n    ", text, re.MULTILINE))))


def test_every_parameter_is_described():
    things = {name: thing for name, thing in PUBLIC.items() if callable(thing)}
    for name, kind in list(things.items()):
        methods = inspect.getmembers(kind, inspect.isroutine) if inspect.isclass(kind) else []
        things |= {
            f"{name}.{key}": method
            for key, method in methods
            if key[0] != "_"
            and "threshnet" in getattr(method, "__module__", "")
            and callable(method)
        }
    missing = {
        f"{name}({parameter})"
        for name, thing in things.items()
        for parameter in inspect.signature(thing).parameters.keys() - described(thing) - {"self"}
        if parameter[0] != "_"
    }
    assert missing == set()
