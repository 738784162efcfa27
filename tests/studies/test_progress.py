import pytest

import threshnet as tn
from threshnet.runtime import progress

LONG_JOBS = {
    "Sampling": lambda net, **how: tn.sample(net, 100_000, **how),
    "Screening": lambda net, **how: tn.screen(net, method="sample", runs=50_000, **how),
    "Sweeping networks": lambda _, **how: tn.ensemble([3, 4, 5], 2, **how),
}


@pytest.mark.parametrize("label", LONG_JOBS)
def test_long_runs_show_their_own_progress_unless_told_not_to(label, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    net = tn.model("budding-yeast")
    LONG_JOBS[label](net)
    assert {line.split(":")[0] for line in capsys.readouterr().err.splitlines()} == {label}
    LONG_JOBS[label](net, progress=False)
    assert not capsys.readouterr().err
