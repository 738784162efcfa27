"""The command `landscape --asynchronous`."""

import pytest


def test_fates_from_a_state_or_from_some_nodes(cli):
    command = "landscape", "budding-yeast", "--asynchronous", "--start"
    found = cli(*command, "10001000100", "--json").json
    assert found["attractors"][0]["fraction"] == pytest.approx(0.5773521789, abs=2e-9)
    assert "the state with Cln3, Cdh1, Sic1 on" in cli(*command, "10001000100").out
    assert cli(*command, "Cln3=on").out == cli(*command, "1??????????").out


def test_a_start_needs_asynchronous_updates(cli):
    done = cli("landscape", "budding-yeast", "--start", "Cln3=on")
    assert done.status == 2
    assert "needs asynchronous updates" in done.err
