import pytest

from threshnet.formats import read_states

STATES = [[1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "A,B\n1,0\n1,1\n0,1\n",
        "Series 1\n\nA;B\r\n1;0\r\n\r\n1,0;1\r\n0;1",
        "Observed states\n\nA B\non off\nTRUE true\nOff On\n",
        ",A,B\nOb_01,1,0\nOb_02,1,1\nOb_03,0,1\n",
        ",A,B\n0,1,0\n1,1,1\n2,0,1\n",
        "A B\nt1 1 0\nt2 1 1\nt3 0 1\n",
        "Time (h),A,B,note\n0,1,0,start\n0.5,1,1,\n4,0,1,\n",
        "B,label,A\n0,cat,1\n1,dog,1\n1,owl,0\n",
        "B,A,\n0,1,t1\n1,1,t2\n1,0,t3\n",
        "gene,p,q,r,Remarks\nA,1,1,0,checked\nB,0,1,1,\n",
        "state,A,B\nG1,1,0\nS,1,1\nM,0,1\n",
        "gene\tduct\tbeta\talpha\r\nA\t1\t1\t0\r\nB\t0\t1\t1",
        ",t0,t1,t2\nA,1,1,0\nB,0,1,1\n",
        "gene,0,1,2\nA,1,1,0\nB,0,1,1\n",
        "time,0,10,20\nA,1,1,0\nB,0,1,1\n",
    ],
)
def test_labels_settle_which_way_round_a_table_is(file, text):
    table = read_states(file(text))
    assert sorted(table.names) == ["A", "B"]
    assert table.states[:, [table.names.index(name) for name in "AB"]].tolist() == STATES
    assert table.coding == "binary"


@pytest.mark.parametrize(
    "text",
    [
        "1,0\n1,1\n0,1\n",
        "p,1,0\nq,1,1\nr,0,1\n",
        ",A,B\np,1,0\nq,1,1\nr,0,1\n",
        ",0,1\n0,1,0\n1,1,1\n2,0,1",
    ],
)
def test_otherwise_it_is_never_guessed(file, text):
    with pytest.raises(ValueError, match="--states-in rows or --states-in columns"):
        read_states(file(text))
    assert read_states(file(text), states_in="rows").states.tolist() == STATES
    assert read_states(file(text), states_in="columns").states.T.tolist() == STATES


def test_known_nodes_settle_it(file):
    table = read_states(file(",p,q,r\nA,1,1,0\nB,0,1,1\n"), nodes=["B", "A"])
    assert (table.states.tolist(), table.labels) == (STATES, ("p", "q", "r"))
    assert table.places[1] == "q (column 3)"


def test_states_as_strings_spins_and_workbooks(file):
    assert read_states(file("10\n11\n01\n")).states.tolist() == STATES
    spins = read_states(file([["T", "B"], ["+1", -1], [1, 1.0]], "states.xlsx"))
    assert (spins.names, spins.coding) == (("T", "B"), "spin")
    assert spins.states.tolist() == [[1, -1], [1, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "series,A,B\nwt,1,0\nwt,1,1\n\nko,0,1\nko,0,0\n",
        "series,A,B\nwt,1,0\nWT,1,1\nko,0,1\nko,0,0\n",
        "A,B,Replicate\n1,0,0\n1,1,0\n0,1,1\n0,0,1\n",
        "series,time,A,B\nwt,0,1,0\n,1,1,1\nko,0,0,1\n,1,0,0\n",
        "time,A,B\n0,1,0\n\n1,1,1\n0,0,1\n1,0,0\n",
        "t,A,B\n0,1,0\n1,1,1\n0,0,1\n1,0,0\n",
        "Time (hours),A,B\n0,1,0\n1,1,1\n0,0,1\n1,0,0\n",
        "A,B\n1,0\n1,1\n\nA,B\n0,1\n0,0\n",
        "gene,t1,t2,t1,t2\nA,1,1,0,0\nB,0,1,1,0\n",
        "series,1,1,2,2\nA,1,1,0,0\nB,0,1,1,0\n",
        "series,wt,wt,ko,ko\nA,1,1,0,0\nB,0,1,1,0\n",
        "series,wt,wt,ko,ko\ntime,0,1,5,6\nA,1,1,0,0\nB,0,1,1,0\n",
        ",A,B\nwt_1,1,0\nwt_2,1,1\nko_1,0,1\nko_2,0,0\n".replace(",A", "state,A"),
    ],
)
def test_several_series(file, text):
    table = read_states(file(text))
    assert (table.names, table.states.tolist()) == (("A", "B"), [*STATES, [0, 0]])
    assert table.series() == [[0, 1], [2, 3]]


def test_a_blank_row_may_or_may_not_end_a_series(file):
    table = read_states(file("A,B\n1,0\n1,1\n\n0,1\n0,0\n"))
    with pytest.raises(ValueError, match=r"line 5.*--blank-rows split"):
        table.series()
    assert table.series(blank_rows="split") == [[0, 1], [2, 3]]
    assert table.series(blank_rows="ignore") == [[0, 1, 2, 3]]


def test_times_that_were_sorted_as_text_are_not_two_series(file):
    with pytest.raises(ValueError, match=r"t2 \(line 4\) is out of order"):
        read_states(file("time,A\nt1,1\nt10,0\nt2,1\nt3,1\n")).series()


def test_times_that_run_backwards(file):
    with pytest.raises(ValueError, match=r"line 2\) is out of order"):
        read_states(file("time,A\n2,1\n1,0\n0,1\n")).series()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B,C\n1,0,1\n1,1\n0,1,1\n", r"net.csv, line 3: expected 3 cells"),
        ("A,B,C\n1,0\n1,1,1\n0,1,1\n", r"line 2: expected 3 cells"),
        ("A,B\n1,0\n1,1,1\n0,1\n", r"line 3: expected 2 cells"),
        ("A,B\n1,0\n2,1\n0,1\n", r"line 3, column 1.*'2'"),
        ("A B C\nx y 1\n1 1 1\n0 0 1\n", r"line 2, column 1.*'x'"),
        ("gene,p,q\nA,1,0.5\nB,0,1\n", r"line 2, column 3.*'0.5'"),
        ("A,B\n1,0\n-1,1\n", r"not a mix.*line 2, column 2.*line 3, column 1"),
        ("A,B,A\n1,0,1\n", r"'A' is in column 1 and in column 3"),
        ("A,B\n1,0,1\n1,1,0\n0,1,1\n", r"line 2: expected 2 cells"),
        ("A,B\n-,-\n1,-1\n", r"line 2, column 1.*off or missing"),
        ("state,A\np,1\nq,0\nTotal,1\n", r"line 4.*totals"),
        ("A,B\nt1,t,1,0\nt2,t,0,1\n", r"line 2"),
        ("run,B\n0,1\n1,1\n", "may be a node or tell series apart"),
        ("101\n11\n011\n", r"line 2"),
        ("A,B\n", "expected numbers"),
    ],
)
def test_bad_tables_are_named_by_place(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_states(file(text))


def test_tables_compare_by_their_contents(file):
    table = read_states(file("time,A\n0,1\n1,0\n"))
    same = read_states(file("Title\ntime;A\n0;on\n1;off\n", "other.csv"))
    assert (table, hash(table)) == (same, hash(same))
    assert table != read_states(file("time,A\n0,1\n1,1\n"))


def test_genes_may_be_named_like_states(file):
    table = read_states(file("gene,s1,s2\nON,1,0\nOff,0,0\n", "states.csv"))
    assert (table.names, table.states.tolist()) == (("ON", "Off"), [[1, 0], [0, 0]])
