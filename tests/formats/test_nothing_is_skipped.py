"""Every row and column of a file is used, or is harmless, or stops the read and is named."""

import datetime
import zipfile

import pytest

import threshnet as tn
from threshnet.formats import read_states, read_wiring

SIGNED = {("A", "B", 2), ("B", "A", -3)}
DATE = datetime.date(2024, 9, 2)


def edges(path, **options):
    return set(tn.read(path, coding="spin", **options).edges())


def with_column(heading, cells, weights=(2, 3)):
    rows = zip(("A,B", "B,A"), weights, cells.split(), strict=True)
    return f"source,target,weight,{heading}\n" + "".join(f"{e},{w},{c}\n" for e, w, c in rows)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Sign [+/-]", "+ -"),
        ("type", "1 -1"),
        ("Type of interaction", "+ -"),
        ("Wirkung", "activates represses"),
        ("direction", "up-regulation down-regulation"),
        ("effect_type", "up down"),
        ("Direction", "+ -"),
        ("effect", "Activated downregulated"),
        ("type", "exc inh"),
    ],
)
def test_signs_beside_weights_are_used(file, heading, cells):
    assert edges(file(with_column(heading, cells))) == SIGNED


@pytest.mark.parametrize("weights", [(2, 3), (2, -3)])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("PubMed ID", "101 102"),
        ("n_references", "3 4"),
        ("p-value", "0.01 0.2"),
        ("confidence", "A A"),
        ("Notes", "- -"),
        ("type", "Send neuromuscular"),
        ("type", "chemical electrical"),
        ("is_directed", "TRUE TRUE"),
        ("anything", "NA NA"),
    ],
)
def test_harmless_columns(file, heading, cells, weights):
    expected = {("A", "B", weights[0]), ("B", "A", weights[1])}
    assert edges(file(with_column(heading, cells, weights))) == expected


@pytest.mark.parametrize("read", [edges, read_wiring])
@pytest.mark.parametrize(
    ("heading", "cells", "weights"),
    [
        ("transmitter", "ACh GABA", (2, 3)),
        ("inhibitory", "no yes", (2, 3)),
        ("annotation", "activates inhibits", (2, 3)),
        ("Unnamed: 3", "1 -1", (2, 3)),
        ("strand", "+ -", (2, 3)),
        ("binding strength", "strong weak", (2, -3)),
        ("delay", "1 5", (2, -3)),
        ("reference threshold", "1 5", (2, -3)),
        ("value", "0.5 5", (2, -3)),
        ("reversible", "true false", (2, -3)),
        ("direction", "forward reverse", (2, -3)),
        ("kind", "directed undirected", (2, -3)),
        ("Weight (sd)", "1 5", (2, -3)),
    ],
)
def test_a_column_that_could_matter_is_named(file, read, heading, cells, weights):
    path = file(with_column(heading, cells, weights))
    with pytest.raises(ValueError, match="--columns") as refusal:
        read(path)
    assert heading in str(refusal.value)
    assert edges(path, columns={"ignore": heading}) == {("A", "B", 2), ("B", "A", weights[1])}


def test_words_are_harmless_once_the_signs_are_known(file):
    for heading, cells in ("pathway", "Wnt Notch"), ("level", "A A"), ("Notes", "- +"):
        assert edges(file(with_column(heading, cells, (2, -3)))) == SIGNED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,sign,score\nA,B,+,2\nB,A,-,3\n", "'score'"),
        ("from,to,sign,effect\nA,B,+,up\nB,A,-,up\n", "line 3.*'effect'"),
        ("from,to,type,weight\nA,B,1,2\nB,A,2,3\n", "line 3.*--values signs"),
        ("from,to,is_stimulation,is_inhibition,threshold\nA,B,1,0,1\n", "'threshold'"),
        (",from,to,weight\n+,A,B,1\n-,B,A,1\n", "column 1"),
        ("A B 1 +\nB A 1 -\n", "column 4"),
        ("A B 2 ACh\nB A 3 GABA\n", "column 4"),
        ("\n%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 3\n", "Matrix Market"),
        ("A + B C\nB - A C\n", "'B' is an unknown sign"),
        ("node,threshold\nA,1\n\nfrom,to,weight\nA,B,1\n", "line 2.*above the header"),
        ("target,sign\nA,+\nB,-\n", "line 3.*lacks a source or a target"),
        ("A,C\n\nA,B,1\nB,A,1\n", "line 1"),
        ("from,to,sign\nA,B,+\n#X,A,-\n", "line 3: '#X'"),
    ],
)
def test_other_parts_that_would_be_lost(file, text, message):
    with pytest.raises(ValueError, match=message):
        edges(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "A,B,2\n#A,A,1\n# C,A,1\n#---\nB,A,-3\n",
        "#made in 2020\nA B 2\nB A -3\n",
        "#source,target,weight\nA,B,2\nB,A,-3\n",
        "No.,source,target,weight\n1,A,B,2\n2,B,A,-3\n",
        "bodyId_post,bodyId_pre,weight\nB,A,2\nA,B,-3\n",
        "n\tto\tfrom\tweight\n\tB\tA\t2\n\tA\tB\t-3\n\nNote: from Li 2004\n",
        '"A" "B" 2\n"B" "A" -3\n\nSource: Li 2004\n',
        "0,1,2\nA,B,2\nB,A,-3\n",
        ",0,1,2\n0,A,B,2\n1,B,A,-3\n",
        "source,target,activation\nA,B,2\nB,A,-3\n",
    ],
)
def test_comments_and_headers_are_not_edges(file, text):
    assert edges(file(text)) == SIGNED


@pytest.mark.parametrize("name", ["net.topo", "net.txt"])
def test_further_codes_of_racipe_are_not_offered_as_weights(file, name):
    with pytest.raises(ValueError, match=r"line 3.*RACIPE") as refusal:
        edges(file("Source Target Type\nA B 1\nB A 6\n", name))
    assert "weights" not in str(refusal.value).partition("line 3")[2]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("A,1\nB,2\nMean,1.5\n", "line 3.*'Mean,1.5'"),
        ("A,1\nB,2\nAverage threshold,1.5\nSD,0.7\n", "line 3.*Average"),
        ("A,1\nB,2\nC,0\nD,2\nKeskiarvo,1.25\n", "line 5.*Keskiarvo"),
        ("node,degree\nA,1\nB,2\n", "'degree'"),
        (",degree\nA,1\nB,2\n", "'degree'"),
        ("node,threshold,bias\nA,1,2\nB,2,0\n", "'bias'"),
        ("node,threshold,kind\nA,1,inhibitory\nB,2,excitatory\n", "'kind'"),
        ("node,threshold,held\nA,1,on\nB,2,off\n", "'held'"),
        ("A,0,5\nB,2\nC,1\n", "line 1"),
        ("A,1\nB,2\n#3,1\n", "line 3: '#3'"),
    ],
)
def test_thresholds(file, nodes, message):
    with pytest.raises(ValueError, match=message):
        edges(file("A,B,1\nB,A,-1\n"), thresholds=file(nodes, "nodes.csv"))


def test_nodes_that_only_look_like_totals(file):
    nodes = file("A,1\nTotal,2\nC,3\nMAX,0\n", "nodes.csv")
    net = tn.read(file("A,Total,1\n"), coding="spin", thresholds=nodes)
    assert (net.names, net.thresholds.tolist()) == (("A", "Total", "C", "MAX"), [1, 2, 3, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B,threshold\nA,0,1,2\nB,1,0,3\n", "'threshold'"),
        (",A,B,thr\nA,0,1,2\nB,1,0,3\n", "'thr'"),
        (",A,B\nA,0,1\nB,1,0\nbias,2,3\n", "'bias'"),
        (",A,B,Sum\nA,0,1,1\nB,2,0,2\nSum,2,1,3\n", "'Sum'"),
        ("A,0,1\n\n,A,B\nA,0,1\nB,1,0\n", "line"),
        (",A,B\nA,0,1\nB,1,0\n#3,1,1\n", "'#3'"),
    ],
)
def test_matrices(file, text, message):
    with pytest.raises(ValueError, match=message):
        edges(file(text), rows="targets")


@pytest.mark.parametrize("name", [DATE, datetime.time(1, 2), "#REF!"])
def test_names_that_a_workbook_has_replaced(file, name):
    matrix = file([[None, "A", name], ["A", 0, 1], [name, 1, 0]], "matrix.xlsx")
    nodes = file([["A", 1], ["B", 2], [name, 0]], "nodes.xlsx")
    across = file([["time", "A", name], [0, 1, 1]], "across.xlsx")
    down = file([["gene", "t0"], ["A", 1], [name, 1]], "down.xlsx")
    for read in (
        lambda: edges(matrix),
        lambda: edges(file("A,B,1\n"), thresholds=nodes),
        lambda: read_states(across),
        lambda: read_states(down),
    ):
        with pytest.raises(ValueError, match=r"is a date|where a node should"):
            read()


def test_dates_may_label_states(file):
    days = [datetime.date(2024, month, day) for month, day in [(1, 31), (2, 1)] * 2]
    table = read_states(file([["day", "A"], *([day, 1] for day in days)], "states.xlsx"))
    assert table.series() == [[0, 1], [2, 3]]


def with_stored_values(path, values, *, calculated):
    """The workbook with values for its formulas, which openpyxl does not write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for value in values:
        sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<v />", b"<v></v>")
        parts["xl/worksheets/sheet1.xml"] = sheet.replace(b"<v></v>", b"<v>%d</v>" % value, 1)
    if calculated:
        parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b'fullCalcOnLoad="1"', b"")
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def test_formulas_need_stored_values(file):
    rows = [["source", "target", "weight"], ["A", "B", 2], ["=B2", "=A2", "=-C2"]]
    with pytest.raises(ValueError, match=r"line 3.*'=B2' in cell A3"):
        edges(file(rows, "net.xlsx"))
    rows = [rows[0], ["A", "B", "=1+1"], ["B", "A", "=-3"], ["A", "A", "=0"]]
    assert edges(with_stored_values(file(rows, "net.xlsx"), [2, -3, 0], calculated=True)) == SIGNED
    with pytest.raises(ValueError, match="cell C2 has no stored value"):
        edges(with_stored_values(file(rows, "net.xlsx"), [0, 0, 0], calculated=False))


@pytest.mark.parametrize("gene", ["IDS", "STEP", "Ob", "Step", "TP", "TF", "Phase", "NOTE"])
def test_genes_with_the_names_of_labels(file, gene):
    for text in (
        f"time,A,{gene}\n0,1,0\n1,1,1\n2,0,1\n",
        f"{gene},A\n0,1\n1,1\n1,0\n",
        f"gene,t0,t1,t2\n{gene},0,1,1\nA,1,1,0\n",
    ):
        table = read_states(file(text))
        assert sorted(table.names) == sorted(["A", gene])
        assert table.states[:, table.names.index(gene)].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("STEP,A\n0,1\n1,1\n", "'STEP' may be a node"),
        ("time,A,IDS\n0,1,NA\n1,1,NA\n2,1,7\n3,1,1\n4,1,0\n", "'7'"),
        ("time,A,IDS\n0,1,0\n1,1,0\n2,1,7\n3,1,1\n", "'7'"),
        ("state,A,B\nwt,1,0\n#ko,1,1\n", "'#ko'"),
        ("state,A,B\n#1,1,0\n#2,1,1\n", "'#1'"),
        ("state,A,B\nwt,1,0\nko,1,0\nMean,1,0\n", r"Mean \(line 4\)"),
        (",wt,,ko\ngene,t0,t1,t2,t3\nA,1,0,1,1\n", "line 1.*into series"),
        ("x10\n011\n110\n", "line 1"),
        ("state,A,B\nwt,1,0\n#ko,1,NA\n", "'#ko'"),
        ("state,A,B\nwt,1,NA\nkd,,1\n#ko,1,\n", "'#ko'"),
        ("state,A\nr1_1,1\nr1_2,0\nr2_1,1\nr2_2,1\n", "r2_1.*out of order"),
        ("time,A\n0,1\n0,0\n1,1\n1,0\n", "out of order"),
    ],
)
def test_states(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_states(file(text), states_in="rows").series()


@pytest.mark.parametrize(
    "text",
    [
        "condition,A\nwt,1\nwt,0\nko,1\nko,1\n",
        "genotype,time,A\nwt,0,1\nwt,1,0\nko,2,1\nko,3,1\n",
        "time,treatment,A\n0,none,1\n1,none,0\n2,drug,1\n3,drug,1\n",
        "sample,time,A\ns1,0,1\n,1,0\ns2,0,1\n,1,1\n",
        "time,A,condition\n0,1,0\n1,0,0\n0,1,1\n1,1,1\n",
        "series,time,A\nx,0,1\nx,1,0\nx,0,1\nx,1,1\n",
        ",time,A\n0,0,1\n1,5,0\n0,0,1\n1,7,1\n",
        "time,A\nwt_1,1\nwt_2,0\nko_3,1\nko_4,1\n",
        "state,A\nrep1_t0,1\nrep1_t1,0\nrep2_t0,1\nrep2_t1,1\n",
        "time,A\n-1,1\n0,0\n-1,1\n0,1\n",
        "time,A\n0:30,1\n1:00,0\n0:30,1\n1:00,1\n",
        "time,A\n30 min,1\n1 h,0\n30 min,1\n1 h,1\n",
        "trial,time,A\n1,0,1\n1,1,0\n2,2,1\n2,3,1\n",
        "time,A\nearly,1\nlate,0\nearly,1\nlate,1\n",
        "gene,wt,wt,ko,ko\nA,1,0,1,1\n",
        "condition,wt,wt,ko,ko\ntime,t0,t1,t2,t3\nA,1,0,1,1\n",
        "condition,wt,wt,ko,ko\ntime,0,1,2,3\nA,1,0,1,1\n",
    ],
)
def test_two_series_are_never_joined(file, text):
    table = read_states(file(text))
    assert (table.names, table.states.tolist()) == (("A",), [[1], [0], [1], [1]])
    assert table.series() == [[0, 1], [2, 3]]


def test_series_whose_rows_take_turns(file):
    table = read_states(file("time,condition,A\n0,wt,1\n0,ko,1\n1,wt,0\n1,ko,1\n"))
    assert table.series() == [[0, 2], [1, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "time,phase,A\n0,G1,1\n1,G1,0\n2,S,1\n3,S,1\n",
        "sample,time,A\ns4,0,1\ns1,1,0\ns9,2,1\ns2,3,1\n",
        "time,A\n12 hpf,1\n2 d,0\n1 wk,1\n2 months,1\n",
        "condition,A\nduct,1\nbeta,0\nalpha,1\ndelta,1\n",
    ],
)
def test_one_series_is_not_split(file, text):
    assert read_states(file(text)).series() == [[0, 1, 2, 3]]
