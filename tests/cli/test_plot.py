import pytest

from tests.views.test_saving import svg_texts

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("plot c-elegans", "Wiring"),
        ("plot c-elegans --kind weights", "Weights"),
        ("plot c-elegans --kind transients", "Transients"),
        ("plot c-elegans --kind flow", "Flow of states"),
        ("landscape c-elegans", "Attractors"),
        ("attractors c-elegans --max-period 1", "Fixed points"),
        ("sample c-elegans --runs 50", "Attractors"),
        ("run c-elegans", "Trajectory"),
        ("screen c-elegans", "Screen"),
        ("robustness c-elegans", "Robustness to one flipped node"),
        ("robustness c-elegans --derrida", "Derrida curve"),
        ("ensemble --size 3,4 --count 5", "Ensemble"),
        ("portrait 2,0;0,1 --crosstalk 0.2", "Phase portrait"),
    ],
)
def test_commands_plot(cli, command, title):
    outcome = cli(*command.split(), "--plot", "a.svg")
    assert outcome.status == 0, outcome.err
    assert title in svg_texts("a.svg")


@pytest.mark.parametrize(
    ("command", "message"),
    [("plot sclc-33 --kind flow", "at most 14"), ("portrait 2,0;1", "square of numbers")],
)
def test_commands_refuse(cli, command, message):
    outcome = cli(*command.split(), "-o", "a.svg")
    assert outcome.status == 2
    assert message in outcome.err
