import pytest

import threshnet as tn
from threshnet.formats import read_states, read_wiring

NAMES = ["é", "Müller", "µ", "miR\u2013200", "Fië Fötî", "€"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", [*NAMES, "TGFβ"])
def test_unicode_needs_no_option(file, encoding, name):
    assert tn.read(file(f"{name},B,1\n".encode(encoding)), coding="spin").names == (name, "B")


@pytest.mark.parametrize("name", NAMES)
def test_windows_1252_is_read_with_a_warning(file, name):
    with pytest.warns(UserWarning, match=r"Windows-1252.*--encoding"):
        assert tn.read(file(f"{name},B,1\n".encode("cp1252")), coding="spin").names == (name, "B")


@pytest.mark.parametrize("encoding", ["cp1253", "shift_jis", "utf-16-le", "utf-32"])
def test_every_reader_takes_an_encoding(file, encoding):
    def saved(text, name):
        return file(text.encode(encoding), name)

    edges, nodes = saved("TGFβ,B,-1\n", "e.csv"), saved("TGFβ,2\n", "n.csv")
    net = tn.read(edges, coding="spin", thresholds=nodes, encoding=encoding)
    assert (net.names, net.thresholds.tolist()) == (("TGFβ", "B"), [2, 0])
    assert read_wiring(edges, encoding=encoding) == {("TGFβ", "B"): -1}
    assert read_states(saved("TGFβ,B\n0,1\n", "s.csv"), encoding=encoding).names == net.names
    assert tn.read(saved("TGFβ, !B\nB, B\n", "r.bnet"), encoding=encoding).names == net.names


@pytest.mark.parametrize("encoding", ["utf-8", "no-such-codec", "hex"])
def test_a_wrong_encoding_is_refused(file, encoding):
    with pytest.raises(ValueError, match=f"net.csv cannot be read as {encoding}"):
        read_wiring(file("é,B,1\n".encode("cp1252")), encoding=encoding)
