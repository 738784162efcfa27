import pytest

from threshnet.studies.controls import judge


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "switch.bnet").write_text("A, !B\nB, !A\nC, A & S\n")
    return path


def test_each_row_can_be_given_to_hold(cli, model):
    holds = cli("control", model, "--target", "C=on").out.splitlines()[-1].split(maxsplit=1)[1]
    assert holds == "B=off, S=on"
    found = cli("attractors", model, "--hold", holds, "--json").json
    assert [attractor["states"] for attractor in found["attractors"]] == [["1011"]]


def test_options_limit_the_holds(cli, model, tmp_path):
    options = "--kinds", "knockout", "--nodes", "A,B", "--max-size", 1, "--asynchronous"
    found = cli("control", model, "--target", "C=off", *options, "--json", "--csv", "c.csv").json
    assert (found["sets"], found["asynchronous"]) == ([{"A": False}], True)
    assert (tmp_path / "c.csv").read_text().splitlines()[1:] == ["1,A=off,0"]


def test_no_set_and_no_time(cli, model, tmp_path):
    done = cli("control", model, "--target", "C=on", "--timeout", 0, "--csv", "c.csv")
    assert done.status == 0
    assert "Incomplete: time ran out" in done.out
    assert (tmp_path / "c.csv").read_text(encoding="utf-8-sig").split() == ["size,holds"]


@pytest.mark.parametrize("arguments", [(), ("--target", "C"), ("--target", "D=on")])
def test_a_bad_target_is_refused(cli, model, arguments):
    assert cli("control", model, *arguments).status == 2


def test_ctrl_c_prints_the_result_and_then_fails(cli, model, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(judge, "propagated", interrupted)
    done = cli("control", model, "--target", "C=on")
    assert done.status == 130
    assert "interrupted" in done.out
