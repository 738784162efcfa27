"""Exports in the layouts of public databases and of R, with made-up contents."""

import pytest

import threshnet as tn
from threshnet.formats import read_states, read_wiring

LOOP = {("A", "B", 1), ("B", "A", -1)}


def tabbed(text):
    return text.replace("|", "\t")


OMNIPATH = tabbed("""\
source|target|source_genesymbol|target_genesymbol|is_directed|is_stimulation|is_inhibition|\
consensus_direction|consensus_stimulation|consensus_inhibition|sources|references|omnipath|\
type|curation_effort|ncbi_tax_id_source|entity_type_source
P1|P2|A|B|True|True|False|True|True|False|X;Y|X:1|True|post_translational|3|9606|protein
P2|P1|B|A|True|False|True|False|False|False|X||False|transcriptional|1|9606|protein
P2|P3|B|C|True|True|True|True|True|False|X|X:2|True|transcriptional|1|9606|protein
P1|P3|A|C|False|False|False|False|False|False|X||True|transcriptional|0|9606|protein
""")
TRRUST = tabbed("""\
A|B|Activation|20549547
A|C|Unknown|17157788;18049476
B|A|Repression|22909821
B|C|Unknown|23146908
""")
REGULONDB = tabbed("""\
# Columns:
# (1) Transcription Factor (TF) name
# (2) Gene regulated by the TF (regulated gene)
#
A|B|+|[BCE, GEA]|Strong|
B|A|-|[]|null|
B|C|+-|[GEA]|Weak|
A|C|?|[GEA]|Weak|
""")
REGULONDB_WITH_IDS = tabbed("""\
ECK120000001|A|ECK120000012|B|activator|[BCE]|Weak
ECK120000002|B|ECK120000011|A|repressor|[BCE]|Weak
ECK120000002|B|ECK120000013|C|dual|[BCE]|Weak
ECK120000001|A|ECK120000013|C|unknown|[BCE]|Weak
""")
REGULONDB_HEADED = tabbed("""\
1)regulatorId|2)regulatorName|3)RegulatorGeneName|4)regulatedId|5)regulatedName|6)function|\
7)confidenceLevel
RDB1|ProteinA|A|RDB12|B|+|S
RDB2|B||RDB11|A|-|W
RDB2|B||RDB13|C|-+|C
RDB1|ProteinA|A|RDB13|C||?
""")
CONNECTOME = (
    "pre,post,type,synapses,year\nA,B,chemical,3,1986\nB,A,chemical,1,1986\nA,B,electrical,2,2019\n"
)


def read(path, **options):
    return tn.read(path, coding="spin", **options)


@pytest.mark.parametrize(
    "text",
    [
        OMNIPATH,
        OMNIPATH.replace("True", "1").replace("False", "0"),
        TRRUST,
        REGULONDB,
        REGULONDB_WITH_IDS,
        REGULONDB_HEADED,
        "from,to,sign\nA,B,1\nB,A,-1\nB,C,NA\nA,C,\n",
    ],
    ids=range(7),
)
def test_unknown_and_dual_signs_are_counted_or_dropped(file, text):
    path = file(text, "export.tsv")
    with pytest.raises(ValueError, match=r"2 of the 4 rows.*--unsigned drop"):
        read(path)
    net = read(path, unsigned="drop")
    assert (net.names, set(net.edges())) == (("A", "B", "C"), LOOP)
    assert read_wiring(path, unsigned="drop") == {("A", "B"): 1, ("B", "A"): -1}


def test_a_wiring_keeps_unknown_signs(file):
    assert read_wiring(file(TRRUST))["A", "C"] is None


def test_dropping_says_which_words_it_did_not_know_and_spares_typing_errors(file):
    with pytest.warns(UserWarning, match="'binds' is no known sign"):
        assert set(read(file("A,B,+\nB,A,-\nA,A,binds\n"), unsigned="drop").edges()) == LOOP
    with pytest.raises(ValueError, match="line 2: unknown sign 'inhibtion'"):
        read(file("A,B,+\nB,A,inhibtion\n"), unsigned="drop")


def test_0_is_an_unknown_sign_only_beside_minus_1(file):
    assert set(read(file("tf,target,mor\nA,B,1\nB,A,-1\nA,A,0\n"), unsigned="drop").edges()) == LOOP
    with pytest.raises(ValueError, match="line 3: unknown sign '0'"):
        read(file("tf,target,mor\nA,B,1\nB,A,0\n"), unsigned="drop")


def test_one_error_names_both_options(file):
    path = file(
        TRRUST + tabbed("C|A|Activation|11111\nC|A|Repression|22222\nA|B|Activation|33333\n")
    )
    with pytest.raises(ValueError, match=r"(?s)--unsigned.*line 6.*C -> A.*1 pair is.*--repeated"):
        read(path)
    assert set(read(path, unsigned="drop", repeated="drop").edges()) == LOOP


def test_a_connectome_with_repeated_pairs(file):
    path, columns = file(CONNECTOME), {"weight": "Synapses"}
    with pytest.raises(ValueError, match=r"'synapses'.*--columns weight="):
        read(path)
    with pytest.raises(ValueError, match=r"line 4.*line 2.*--repeated sum"):
        read(path, columns=columns)
    assert set(read(path, columns=columns, repeated="sum").edges()) == {
        ("A", "B", 5),
        ("B", "A", 1),
    }
    assert read(path, columns=columns, repeated="drop").edges() == [("B", "A", 1)]


def test_sums_are_exact(file):
    assert read(file("A,B,0.1\nA,B,0.2\nA,B,-0.3\nB,A,0.5\n"), repeated="sum").edges() == [
        ("B", "A", 0.5)
    ]
    with pytest.raises(ValueError, match=r"past 2\^63"):
        read(file(f"A,B,{2**62}\n" * 2), repeated="sum")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (
            "Titel\nZiel;n;Quelle;m\nB;1;A;7\nA;-1;B;8\n",
            {"source": "Quelle", "target": "Ziel", "weight": "n"},
        ),
        ("from,to,weight,fitted\nA,B,5,1\nB,A,5,-1\n", {"weight": "fitted"}),
        ("from,to,sign,n,delay\nA,B,+,1,4\nB,A,-,1,5\n", {"weight": "n"}),
        ("from,to,x,score\nA,B,+,0.3\nB,A,-,0.4\n", {"sign": "x"}),
        ("from,to,is_inhibition\nA,B,False\nB,A,True\n", {"sign": "is_inhibition"}),
        ("source,from,to,sign\nLi,A,B,+\nWu,B,A,-\n", {"source": "from"}),
        ("x,B,A,7,1\ny,A,B,8,-1\n", {"source": 3, "target": 2, "weight": 5}),
    ],
)
def test_columns_that_the_user_names(file, text, columns):
    assert set(read(file(text), columns=columns).edges()) == LOOP


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"weight": "count"}}, "no column 'count'.*'synapses'"),
        ({"columns": {"wieght": "synapses"}}, "'weight'.*'wieght'"),
        ({"columns": {"weight": "pre", "source": "pre"}}, "two roles"),
        ({"columns": ["pre"]}, "must be like"),
        ({"repeated": "mean"}, "'sum', 'drop'"),
        ({"unsigned": True}, "'drop'"),
    ],
)
def test_bad_options(file, options, message):
    with pytest.raises(ValueError, match=message):
        read(file(CONNECTOME), **options)


def test_what_write_table_of_r_saves(file):
    for text in (
        '"from" "to" "weight"\n"7" "A" "B" 1\n"3" "B" "A" -1\n',
        '"V1" "V2" "V3"\n"1" "A" "B" 1\n"2" "B" "A" -1\n',
        '"V1" "V2" "V3"\n"A" "B" 1\n"B" "A" -1\n',
        '"A" "B"\n"1" 0 -1\n"2" 1 0\n',
        '"V1" "V2"\n"A" 0 -1\n"B" 1 0\n',
    ):
        rows = "targets" if '"B" 1\n' not in text else None
        assert set(read(file(text), rows=rows).edges()) == LOOP, text
    matrix = file('"V1" "V2"\n"1" 0 -1\n"2" 1 0\n', "matrix.txt")
    for text in '"x"\n"1" 5\n"2" 6\n', '"node" "threshold"\n"1" "2" 6\n"2" "1" 5\n':
        net = read(matrix, rows="targets", thresholds=file(text))
        assert (net.weights.tolist(), net.thresholds.tolist()) == ([[0, -1], [1, 0]], [5, 6])
    states = read_states(file('"A" "B"\n"1" 0 1\n"2" 1 1\n'))
    assert (states.names, states.states.tolist()) == (("A", "B"), [[0, 1], [1, 1]])


def test_a_matrix_of_regulators_and_targets(file):
    path = file(",B,C,D,notes\nA,1,0,2,x\nB,0,-1,0,\n")
    net = read(path, rows="sources")
    assert sorted(net.names) == ["A", "B", "C", "D"]
    assert set(net.edges()) == {("A", "B", 1), ("A", "D", 2), ("B", "C", -1)}
    assert set(read(path, rows="targets").edges()) == {("B", "A", 1), ("D", "A", 2), ("C", "B", -1)}
    with pytest.raises(ValueError, match="--rows"):
        read(path)


def test_a_column_of_a_matrix_can_be_ignored(file):
    path = file("concept,A,B,external\nA,0,1,true\nB,-1,0,false\n")
    assert set(read(path, rows="sources", columns={"ignore": "external"}).edges()) == LOOP


def test_the_two_flags_of_omnipath_alone(file):
    text = tabbed("source|target|is_stimulation|is_inhibition\nA|B|1|0\nB|A|0|1\n")
    assert set(read(file(text, "export.tsv")).edges()) == LOOP
