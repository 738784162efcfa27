import datetime
import unicodedata

import pytest

import threshnet as tn
from threshnet.formats import read_wiring

EDGES = {("A", "B", 1), ("B", "C", -1), ("C", "A", -1)}
CLEAN = "source,target,weight\nA,B,1\nB,C,-1\nC,A,-1\n"


def read(path, **options):
    return tn.read(path, coding="binary", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ",\t"),
        CLEAN.replace("\n", "\r\n").strip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n \n",
        CLEAN.replace("\n", "\n,").join((",", "")),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace("1", "1.0e0"),
        CLEAN.upper(),
        CLEAN + "A,B,1.0\n",
        "sep=,\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "Table 1\n\nExported,2024-05-01\nEdges, as published, in 2004, 1\n" + CLEAN,
        "Edges from regulator to target\nsource target weight\nA B 1\nB C -1\nC A -1\n",
        "My small network\n" + CLEAN.replace(",", "\t"),
        "The wiring of my network\nA B 1\nB C -1\nC A -1\n",
        "My small network\n\nA B 1\nB C -1\nC A -1\n",
        '"source","target","weight"\n"A","B","1"\n"B","C","-1"\n"C","A","-1"\n',
        '"from" "to" "sign"\n"A" "B" 1\n"B" "C" -1\n"C" "A" -1\n',
        '"from" "to" "sign"\n"1" "A" "B" 1\n"2" "B" "C" -1\n"3" "C" "A" -1\n',
        "Weight,To,From\n1,B,A\n-1,C,B\n-1,A,C\n",
        "# target source weight\nB A 1\nC B -1\nA C -1\n",
        ",source,target,weight\n0,A,B,1\n1,B,C,-1\n2,C,A,-1\n",
        "Source Node,Target Node,Effect,note\nA,B,Activates,x\nB,C,inhibition\nC,A,represses,y\n",
        "Source,Target,Type,Weight\nA,B,Directed,1\nB,C,Directed,-1\nC,A,Directed,-1\n",
        "source,target,sign,weight\nA,B,+,1\nB,C,-,1\nC,A,-,1\n",
        "gene,regulator,effect\nB,A,+\nC,B,-\nA,C,-\n",
        "Gene 1,Gene 2,Sign,Value\nA,B,+,1\nB,C,-,1\nC,A,-,1\n",
        "Figure 2 wiring\nsource target weight\nA B 1\nB C -1\nC A -1\n",
        "regulator,target,what\nA,B,+\nB,C,-\nC,A,-1\n",
        "Target Source Sign\nB\tA\t+\nC\tB\t-\nA\tC\t-\n",
        "Source\tTarget\tType\r\nA B 1\nB C 2\nC A 2\n",
        "A\tB\t1\nB\t\tC\t-1\nC A\t-1\n",
        "A B 1  # known\n# A C 1\nB C -1\nC A -1",
        "A + B\nB - C\nC - A\n",
        "A -> B\nB -| C\nC -| A\n",
        "A,B,a\nB,C,i\nC,A,i\n",
        "# target source weight\n# from our screen\n\nB A 1\nC B -1\nA C -1\n",
        'from,to,sign,evidence\nA,B,+,"Li, 2004\nOrlando, 2008"\nB,C,-,none\nC,A,-,"a\n\nb"\n',
        CLEAN + "\nNote: weights were fitted, not measured\nSource: our own screen\n",
        CLEAN.replace("B,C", "B\u200b,\ufeffC"),
        "Downstream,Upstream,Effect\nB,A,+\nC,B,-\nA,C,-\n",
        "ENTITYA,TYPEA,ENTITYB,EFFECT\nA,x,B,up-regulates activity\nB,x,C,down-regulates\n"
        "C,x,A,down-regulates quantity by repression\n",
    ],
)
def test_an_edge_list_as_people_save_it(file, text):
    net = read(file(text))
    assert net.names == ("A", "B", "C")
    assert set(net.edges()) == EDGES


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_names_stay_as_typed_and_in_order(file, separator):
    names = ["NA", "miR-200a", "TGFβ", "nan", "007", "a", "TRUE", "p53'", "cdk-1/cycB", "1e3"]
    pairs = zip(names[::2], names[1::2], strict=True)
    text = "".join(f"{source}{separator}{target}{separator}1\n" for source, target in pairs)
    assert read(file(text)).names == tuple(names)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gene 1,gene 2,1\ngene 2,gene 1,-1\n", ("gene 1", "gene 2")),
        ("Cln1,2 Clb5,6 1\nClb5,6 Cln1,2 -1\n", ("Cln1,2", "Clb5,6")),
        ("Cln1,2\tcell size\t1\n", ("Cln1,2", "cell size")),
        ('"Cln1,2","a ""b""",1\n', ("Cln1,2", 'a "b"')),
        ("a b,c,1\nc,a\xa0b,1\n", ("a b", "c")),
        ("TF,target,1\ntarget,TF,-1\n", ("TF", "target")),
        ("source,target,weight\n2,1,1\n1,0,-1\n", ("2", "1", "0")),
        (f"é,B,1\nB,{unicodedata.normalize('NFD', 'é')},1\n", ("é", "B")),
    ],
)
def test_awkward_names(file, text, names):
    assert read(file(text)).names == names


@pytest.mark.parametrize(
    "text", ["A;B;0,5\nB;A;-1,25\n", "A B 0,5\nB A -1,25\n", 'A,B,"0,5"\nB,A,"-1,250"\n']
)
def test_decimal_commas(file, text):
    assert set(read(file(text)).edges()) == {("A", "B", 0.5), ("B", "A", -1.25)}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Source Target Type\nA B 1\nB A 2\n", "net.txt"),
        ("TYPE;SOURCE;TARGET\n1;A;B\n2,0;B;A\n", "net.csv"),
        ("A B 1\nB A 2\n", "net.topo"),
        ("A B 1\nB A -1\n", "NET.TPO"),
        ([["Source", "Target", "Type"], ["A", "B", 1], ["B", "A", 2]], "net.xlsx"),
    ],
)
def test_a_topo_file_is_spins_and_2_inhibits(file, text, name):
    net = tn.read(file(text, name))
    assert (net.coding, set(net.edges())) == ("spin", {("A", "B", 1), ("B", "A", -1)})


def test_a_2_that_could_be_either_needs_the_option(file):
    path = file("A B 1\nB A 2\n")
    with pytest.raises(ValueError, match=r"(?s)line 2.*--values signs.*--values weights.*--coding"):
        tn.read(path)
    assert read(path, values="signs").weights[0, 1] == -1
    assert read(path, values="weights").weights[0, 1] == 2


@pytest.mark.parametrize("text", ["from to weight\nA B 1\nB A 2\n", "A B -1\nB A 2\n"])
def test_a_2_that_is_plainly_a_weight(file, text):
    assert read(file(text)).weights[0, 1] == 2


def test_names_that_differ_in_case_stay_apart_with_a_warning(file):
    with pytest.warns(UserWarning, match="'wg' and 'WG' are read as two nodes"):
        assert read(file("wg,WG,1\n")).names == ("wg", "WG")


def test_names_that_differ_in_their_hyphens_get_that_warning(file):
    with pytest.warns(UserWarning, match="read as two nodes"):
        read(file("miR-200,miR\u2011200,1\n"))


@pytest.mark.parametrize("option", [{"rows": "targets"}, {"sheet": "Edges"}])
def test_an_option_that_does_not_apply_is_reported(file, option):
    with pytest.warns(UserWarning, match=f"--{min(option)} has no effect on net.csv"):
        assert set(read(file(CLEAN), **option).edges()) == EDGES


def test_a_sign_beside_a_strength(file):
    assert read(file("from,to,value,sign\nA,B,2.5,-\n")).edges() == [("A", "B", -2.5)]


def test_the_coding_is_never_guessed(file):
    with pytest.raises(ValueError, match=r"net.csv.*--coding binary.*--coding spin"):
        tn.read(file(CLEAN))


def test_sif_with_several_targets_and_a_lone_node(file):
    net = read(file("D\nA activates B C\nB -1 A\n", "net.sif"))
    assert net.names == ("D", "A", "B", "C")
    assert set(net.edges()) == {("A", "B", 1), ("A", "C", 1), ("B", "A", -1)}


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("A,B,1\nB,A,x\nA,A,1\n", "n.csv", r"n.csv, line 2.*'x'"),
        ("A,B,0.5\n\nB,A,nan\nA,A,1\n", "n.csv", r"line 3.*'nan'.*finite"),
        ("from,to,weight\nA,B,1e999\n", "n.csv", r"line 2.*'1e999'"),
        ("from,to,weight\nA,B,1_0\n", "n.csv", r"line 2.*'1_0'"),
        ("from,to,weight\nA,B,1\nB,A,\n", "n.csv", r"line 3.*empty"),
        ("from,to,weight\nA,B,9223372036854775808\n", "n.csv", r"line 2.*2\^63"),
        ("A,B,1\nB,A,1\nA,B,-1\n", "n.csv", r"line 3.*A -> B.*line 1"),
        ("A,B,+\nB,A,binds\n", "n.csv", r"line 2: unknown sign 'binds'"),
        ("A,B,activatse\nC,D,+\n", "n.csv", r"line 1: 'activatse' is an unknown sign"),
        ("A pp B\n", "n.sif", r"line 1: 'pp' is an unknown sign"),
        ("from to sign\nA B u\n", "n.txt", r"line 2: unknown sign 'u'"),
        ("from to sign\nA B 1\nB A 0\n", "n.txt", r"line 3.*unknown sign"),
        ("Source Target Type\nA B 1\nB A 3\n", "n.topo", r"line 3.*3.*unknown sign"),
        ("Source Target Type\nA B 2\nB A -0.5\n", "n.topo", r"line 3.*--values"),
        ("from,to,sign,weight\nA,B,+,-2\n", "n.csv", r"line 2.*disagree"),
        ("from,to,weight\nA,B,0,5\n", "n.csv", r"line 2.*decimal commas"),
        ("A;B;1,000\nB;A;2,500\n", "n.csv", r"line 1.*'1,000'.*thousands"),
        ("A;B;0,5\nB;A;2.500\n", "n.csv", r"line 2.*'2.500'.*thousands"),
        ("X Y\nA B 1\nB A 1\n", "n.txt", r"line 1"),
        ("A,B\nB,A\n", "n.csv", r"line 1.*sign or weight"),
        (CLEAN + "Total,,-1\n", "n.csv", r"line 5.*source and a target"),
        (CLEAN + "#REF!,A,1\n", "n.csv", r"line 5.*#REF!"),
        ('A,B,1\n"B,A,1\nA,A,1\n', "n.csv", r"line 2.*quote"),
        ("source,from,to,sign\nx,A,B,+\n", "n.csv", r"'source' and 'from'"),
        ("A,A,1\n" + CLEAN, "n.csv", "line 1.*above the header"),
        ("i,j,w\nA,B,1\nB,A,1\n", "n.csv", "line 1.*If this line is a header"),
        ("source,target,weight\n", "n.csv", "no edges"),
        ("\x1c\n\u2028", "n.sif", "empty"),
        ("# nothing\n\n", "n.csv", "empty"),
        (b"\x00\x01\x02\x81", "n.csv", "not plain text"),
        ("A,B,1", "n.xls", "Save it as .xlsx"),
        ("from,to,p-value\nA,B,0.01\n", "n.csv", "no column of signs or weights.*--values"),
        ("A,B,1\nB,A,0\n", "n.csv", "line 2.*inhibition or no edge"),
        ("A,B,activatse\n\nB,C,+\n", "n.csv", "line 1: 'activatse'"),
        ("Ziel;Quelle;Gewicht\n\nB;A;1\n", "n.csv", "line 1.*If this line is a header"),
        ("A,B,+,2\nB,A,-,3\n", "n.csv", "column 4 .* left out.*--columns"),
        ('from,to,sign,note\nA,B,+,"\nB,A,-,"\n', "n.csv", "line 2.*quote"),
        ('from,to,sign,note\nA,B,+,"a\nb"\nB,A,x,c\n', "n.csv", "line 4: unknown sign 'x'"),
        ("Source,Target,Type,Weight\nA,B,Undirected,1\n", "n.csv", "line 2.*two directions"),
        ("#1,B,1\nB,#1,1\n", "n.csv", "line 1: '#1' may start a comment"),
        ([["A", datetime.date(2024, 9, 2), 1]], "n.xlsx", "line 1.*is a date"),
    ],
)
def test_bad_input_is_named_by_place(file, text, name, message):
    with pytest.raises(ValueError, match=message):
        read(file(text, name))


@pytest.mark.parametrize(
    "nodes",
    [
        "C 0\nB -0.5\nA 2\nD 1",
        "My thresholds\nThreshold;Node\n0;C\n-0,5;B\n2;A\n1;D\n",
        "gene,note,theta\nC,x,0\nB,,-0.5\nA,y,2\nD,z,1\n",
        "name value\nC 0\nB -0.5\nA 2\nD 1\n",
        "id,name,threshold\n1,C,0\n2,B,-0.5\n3,A,2\n4,D,1\n",
        ",0\nC,0\nB,-0.5\nA,2\nD,1\n",
        '"","x"\n"C",0\n"B",-0.5\n"A",2\n"D",1\n',
        "C,B,A,D\n0,-0.5,2,1\n",
    ],
)
def test_a_full_list_of_nodes_sets_their_order_and_adds_to_them(file, nodes):
    net = read(file(CLEAN), thresholds=file(nodes, "nodes.txt"))
    assert (net.names, net.thresholds.tolist()) == (("C", "B", "A", "D"), [0, -0.5, 2, 1])
    assert set(net.edges()) == EDGES


def test_thresholds_for_some_nodes(file):
    for thresholds in file("C 3\n", "nodes.txt"), {"C": 3}:
        assert read(file(CLEAN), thresholds=thresholds).thresholds.tolist() == [0, 0, 3]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("A 0\nBb 1\nC 0\n", r"nodes.txt, line 2.*'Bb'.*Did you mean 'B'"),
        ("A 0\nB 1\nC 0\na 1\n", r"line 4.*Did you mean 'A'"),
        ("A 0\nB 1\nA 1\n", r"line 3.*'A'.*line 1"),
        ("A high\nB 1\nC 0\n", r"line 1.*'high'"),
        ("A 0\nB inf\n", r"line 2.*'inf'"),
        ("A 0\nB 1\nC 0\nTotal 1\n", r"line 4.*totals"),
        ("node,threshold\nA,(1)\nB,0\n", r"line 2.*'\(1\)'"),
        ("node bias\nA 1\n", "minus a threshold"),
        ("gene,basal activity\nA,1\n", "minus a threshold"),
        ("1\n2\n3\n", "a node and its threshold"),
    ],
)
def test_bad_thresholds(file, nodes, message):
    with pytest.raises(ValueError, match=message):
        read(file(CLEAN), thresholds=file(nodes, "nodes.txt"))


def test_a_wiring_may_leave_signs_open(file):
    wiring = read_wiring(file("fro\tto\tsign\r\nA\tB\ta\r\nB\tA\tu\r\nA\tA\ti\r\nB\tB\t"))
    assert wiring == {("A", "B"): 1, ("B", "A"): None, ("A", "A"): -1, ("B", "B"): None}
    assert read_wiring(file("A B\nB A\n")) == {("A", "B"): None, ("B", "A"): None}
    assert read_wiring(file("A B -0.3\nB A 0\n")) == {("A", "B"): -1}
