import pytest

from threshnet.dynamics.traps import api


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "loop.bnet").write_text("A, S & !B\nB, A\n")
    return path


def test_the_table_names_the_fixed_nodes(cli, model):
    lines = [line.split() for line in cli("trap-spaces", model).out.splitlines()]
    assert lines[-2:] == [
        ["0", "0", "000", "(none)", "A,", "B,", "S"],
        ["1", "2", "??1", "S", "(none)"],
    ]


def test_json_and_csv(cli, model, tmp_path):
    found = cli("trap-spaces", model, "--which", "maximal", "--json", "--csv", "t.csv").json
    assert (found["subcubes"], found["complete"]) == (["??0", "??1"], True)
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == ["??0,2,,,0", "??1,2,,,1"]
    assert cli("trap-spaces", model, "--hold", "S=off", "--json").json["subcubes"] == ["000"]


def test_a_partial_list_says_so(cli, model):
    done = cli("trap-spaces", model, "--limit", 1, "--json")
    assert done.json["stopped"] == "limit"
    assert "Incomplete" in done.err


def test_ctrl_c_prints_the_result_and_then_fails(cli, model, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "minimal_spaces", interrupted)
    done = cli("trap-spaces", model)
    assert done.status == 130
    assert "interrupted" in done.out
