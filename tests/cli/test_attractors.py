import pytest

import threshnet as tn
from threshnet.dynamics.search import listing


def test_json_has_the_landscapes_attractors(cli):
    found = cli("attractors", "budding-yeast", "--json").json
    swept = cli("landscape", "budding-yeast", "--json").json
    assert (found["complete"], found["nodes"]) == (True, swept["nodes"])
    assert [a["states"] for a in found["attractors"]] == sorted(
        a["states"] for a in swept["attractors"]
    )


def test_a_partial_list_says_so_in_both_forms(cli, tmp_path):
    assert "Incomplete" in cli("attractors", "budding-yeast", "--limit", 2).out
    done = cli("attractors", "budding-yeast", "--limit", 2, "--json", "--csv", tmp_path / "a.csv")
    assert (done.status, done.json["complete"], done.json["stopped"]) == (0, False, "limit")
    assert "Incomplete" in done.err
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 3


def test_ctrl_c_prints_the_result_and_then_fails(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(listing, "first_answer", interrupted)
    done = cli("attractors", "emt-22")
    assert done.status == 130
    assert "interrupted" in done.out


def test_asynchronous(cli, tmp_path):
    (path := tmp_path / "ring.bnet").write_text("A, S & !C\nB, S & !A\nC, S & !B\n")
    assert "1 fixed point and 1 complex attractor" in cli("attractors", path, "--asynchronous").out
    found = cli("attractors", path, "--asynchronous", "--json", "--csv", tmp_path / "a.csv").json
    assert [(a["size"], a["subcube"]) for a in found["attractors"]] == [(1, "0000"), (6, "???1")]
    assert (found["evidence"], found["asynchronous"]) == ("exact", True)
    assert "0,1,1,0000,0000,0" in (tmp_path / "a.csv").read_text()


def test_counting(cli):
    assert (
        "Fixed points: 7 (exact)" in cli("attractors", "budding-yeast", "--count-fixed-points").out
    )
    done = cli("attractors", "budding-yeast", "--count-fixed-points", "--hold", "Sic1=on", "--json")
    held = tn.model("budding-yeast").hold({"Sic1": True})
    assert done.json["fixed_points"] == tn.landscape(held).fixed_point_count


@pytest.mark.parametrize(
    "options", [["--max-period", 0], ["--count-fixed-points", "--max-period", 2]]
)
def test_bad_options(cli, options):
    done = cli("attractors", "budding-yeast", *options)
    assert (done.status, done.out) == (2, "")
    assert "--max-period" in done.err


def test_sampling_and_counting_a_model_with_gates(cli, tmp_path):
    (path := tmp_path / "switch.bnet").write_text("targets, factors\nA, A & !S | !A & S & T\n")
    assert "Fixed points: 5 (exact)" in cli("attractors", path, "--count-fixed-points").out
    table = cli("sample", path, "--asynchronous", "--max-steps", 5).out
    assert "reached 5 fixed points" in table
    assert "frustration" not in table
