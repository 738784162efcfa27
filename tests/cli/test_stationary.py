"""The command `stationary`."""

from pathlib import Path

import pytest


def test_zhangs_budding_yeast(cli):
    command = "stationary", "budding-yeast", "--temperature", 1 / 12, "--tie-noise", 0.0066928509
    assert cli(*command, "--json").json["likeliest"][0] == {
        "state": "00001000100",
        "probability": pytest.approx(0.41597032),
    }
    assert "41.60%  00001000100  Cdh1, Sic1" in cli(*command, "--csv", "on.csv").out
    assert Path("on.csv").read_text("utf-8-sig").startswith("node,activity\nCln3,0.0066")


@pytest.mark.parametrize(("options", "message"), [((), "noise"), (("--temperature", -1), "finite")])
def test_bad_noise(cli, options, message):
    done = cli("stationary", "budding-yeast", *options)
    assert done.status == 2
    assert message in done.err
