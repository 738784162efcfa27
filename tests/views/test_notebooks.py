"""Every kind of result shows in a notebook and saves as CSV, with names as text."""

import csv
import html
import inspect
import os

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from threshnet import dynamics, learning, studies, synthesis, views
from threshnet.results import Result, as_spreadsheet_text

STATES = np.array([[1, -1, -1, 1, 1], [-1, 1, -1, 1, -1], [1, 1, 1, -1, -1]])


def design(net):
    return tn.synthesize([pd.DataFrame(STATES, columns=net.names)])


MAKERS = {
    "Landscape": tn.landscape,
    "Search": tn.attractors,
    "AsynchronousSearch": lambda net: tn.attractors(net, asynchronous=True),
    "AsynchronousLandscape": lambda net: tn.landscape(net, asynchronous=True),
    "TrapSpaces": tn.trap_spaces,
    "TimeCourse": lambda net: tn.simulate(net, 2),
    "Control": lambda net: tn.control(tn.model("budding-yeast"), {"Sic1": True}, 2),
    "Stationary": lambda net: tn.stationary(net, temperature=1),
    "Sample": lambda net: tn.sample(net, 20, start={1: True}),
    "Orbit": lambda net: dynamics.Orbit.of(net, STATES[0]),
    "Screen": lambda net: tn.screen(net, markers=net.names),
    "Robustness": studies.robustness,
    "Derrida": studies.derrida,
    "Ensemble": lambda net: tn.ensemble(net, 3, null="rewired"),
    "Survey": lambda net: views.report(net, os.devnull),
    "Design": design,
    "ForcedSigns": lambda net: synthesis.forced_signs(design(net)),
    "Continuations": lambda net: tn.continuations(STATES, names=net.names),
    "Equivalence": lambda net: synthesis.equivalent(net, net.replace(weights=-net.weights)),
    "Degeneration": synthesis.degeneration,
    "Conjugacy": lambda net: synthesis.conjugate(net, net),
    "Automaton": lambda _: synthesis.embed_maps([[1, 0], [0, 0]]),
    "Equilibria": lambda _: tn.MeanField(np.diag([2, 1]), 0.1).equilibria,
    "Recall": lambda net: learning.recall(net, STATES),
    "Capacity": lambda _: learning.capacity(12, trials=2),
    "CapacityCurve": lambda _: learning.capacity_curve(12, [0, 0.2], trials=2),
    "PhaseDiagram": lambda _: learning.phase_diagram(12, [1, 2], [0, 0.5], trials=2),
    "Coevolution": lambda net: learning.coevolve(net, 3, patterns=STATES),
}


def test_no_kind_of_result_is_missed():
    packages = dynamics, learning, studies, synthesis, views
    public = (getattr(package, name) for package in packages for name in package.__all__)
    kinds = {each.__name__ for each in public if inspect.isclass(each) and issubclass(each, Result)}
    assert kinds <= set(MAKERS)


@pytest.mark.parametrize("kind", MAKERS)
def test_display_and_csv(kind, awkward, tmp_path):
    result = MAKERS[kind](awkward.hold({1: True}))
    frame, shown = result.to_frame(), result._repr_html_()
    assert type(result).__name__ == kind
    assert html.escape(repr(result)) in shown
    assert shown.count("<tr") == 1 + min(len(frame), 20) > 1
    assert "<script" not in shown

    result.to_csv(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert (len(rows), rows[0][: frame.shape[1]]) == (
        1 + len(frame),
        [*map(as_spreadsheet_text, frame)],
    )
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
