"""Reading rules that are written one to a line."""

import itertools

import pytest

import threshnet as tn
from tests import oracle


def test_rules_as_people_type_them(file):
    text = (
        "My model\nTargets, Factors\n\n# note\nx, TRUE\ny, x | !x & 0 # or\nz, not not(y) && 1, 1"
    )
    net = tn.read(file(text, "rules.txt"))
    assert (net.names, dict(net.held)) == (("x", "y", "z"), {})
    assert oracle.landscape(net) == ([(("111",), 8)], [1, 1, 2, 4])
    assert tn.read(file(f"a, {'(' * 5000}!a{')' * 5000}", "net.bnet")).step([0]) == [1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.bnet", "A, B & !C | S\nB, !A\nC, A ^ B"),
        ("m.txt", "# no header\nA, B & !C | S\nB, !A\nC, A ^ B\n"),
        ("m.txt", "A *= B and not C or S\nB* = not A\nC*=A xor B"),
        ("m.txt", "A = B = Random\nS = True\n\n1: A* = B and not C or S\n1: B* = !A\nC* = A ^ B"),
        ("m.txt", "A = B AND NOT C OR S\r\n\r\nB=NOT A\r\nC = A XOR B\r\n"),
        ("m.aeon", "#position:A:1,2\nB -> A\nC-|A\nS -?? A\n$A: B & !C | S\n$B:!A\n$C: A ^ B"),
        ("m.aeon", "S -> S\n$A: (B => C) => S\n$B: A <=> false\n$C: true & A ^ B"),
    ],
)
def test_every_notation_gives_the_same_network(file, name, text):
    net = tn.read(file(text, name))
    assert (net.names, net.inputs) == (("A", "B", "C", "S"), ("S",))
    for a, b, c, s in itertools.product((0, 1), repeat=4):
        assert net.step([a, b, c, s]).tolist() == [(b and not c) or s, 1 - a, a ^ b, s]


def test_a_table_under_a_title_with_an_equals_sign_is_no_rule(file):
    net = tn.read(file("n = 2\nsource,target,weight\nA,B,-1\n", "net.txt"), coding="spin")
    assert net.edges() == [("A", "B", -1)]


def test_an_edited_rule_is_no_longer_held(file):
    comment = "# a is held. Its own rule is: !a\n"
    assert tn.read(file(comment + "a, 1", "net.bnet")).held == {"a": True}
    assert tn.read(file(comment + "a, a", "net.bnet")).inputs == ("a",)


def test_a_hub_of_30_inputs(file):
    leaves = [f"r{k}" for k in range(30)]
    text = f"T, {' | '.join(leaves)}\n" + "".join(f"{leaf}, T\n" for leaf in leaves)
    assert tn.attractors(tn.read(file(text, "hub.bnet"))).census() == "2 fixed points and 1 cycle"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a, b\nb, a\na, 1", "line 3: a already has a rule, on line 1"),
        ("b, b\n  a,  b &| b", r"net\.bnet, line 2, column 10: in the rule of a, '\|' is out"),
        ("a, __import__('os').getcwd()", "line 1, column 4.*'__import__' is an unknown function"),
        ("a, b\nb,  # nothing", "line 2.*rule of b, it is empty"),
        ("a, a, 0.5\na, !a, 0.5", "line 1: the rule of a is probabilistic"),
        ("a, a[-2]", "rule of a.*Delayed"),
        ("1: a *= b\n5: b *= a", "line 2: the rule of b has a rank"),
        ("a *= b\nb = a", r"line 2, column 3: expected 'A \*= rule'"),
        ("a:1, b\na:2, a:1\nb, a", "Multi-valued"),
        ("a -> b\nb -| c\n$a: a", "no rule for b, c.*unknown function"),
        ("$a: f(a)", "'f' is an unknown function"),
        ("a b", "expected 'node, rule'"),
        ("true, 1", "true is a constant"),
        ("targets, factors\n", "no rules"),
    ],
)
def test_bad_rules(file, text, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(text, "net.bnet"))


def test_a_rule_past_the_limit_is_refused(file):
    with pytest.raises(tn.TooLarge, match="line 1: A rule may have 16,777,216 characters"):
        tn.read(file("a, " + "a|" * 9_000_000 + "a", "net.bnet"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.bnet", "# model\nGene,Function\nA, maj(A, B, S)\nB, !A\n"),
        ("m.csv", '"targets","factors"\n"A","maj(A, B, S)"\n"B","not A"\n'),
        ("m.csv", 'node,rule\nA,"maj(A,B,S)"\nB,!A\n'),
        ("m.csv", "targets;factors\nA;maj(A,B,S)\nB;!A\n"),
        ("m.tsv", "targets\tfactors\nA\tmaj(A,B,S)\nB\t!A\n"),
        ("m.txt", "A, maj(A,B,S)\nB, not A\n"),
        ("m.txt", "A:= maj(A,B,S)\nB := not A\n"),
        ("m.txt", "# a long preamble\n" * 500 + "A = maj(A,B,S)\nB = NOT A\n"),
    ],
    ids=range(8),
)
def test_rules_as_other_programs_save_them(file, name, text):
    assert tn.read(file(text, name)) == tn.Network.from_rules({"A": "maj(A, B, S)", "B": "!A"})


@pytest.mark.parametrize("text", ["A, !A\ngene, factor", "gene, factor\nA, !gene"])
def test_a_rule_that_looks_like_a_header(file, text):
    assert tn.read(file(text, "m.bnet")).inputs == ("factor",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A = B\nCyclin D = A OR B\n", "line 2, column 8: expected 'A = rule'"),
        ("a:1, b\na:2, b & c\nb, a:2\n", "line 2.*Multi-valued"),
        ("A = A+B\n", "looks like a sum"),
        ("# Edges, not rules!\nA,B\nB,A\n", "a sign or weight"),
    ],
)
def test_texts_that_are_not_quite_rules(file, text, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(text, "m.txt"))


@pytest.mark.parametrize(
    "text",
    [
        'targets,factors,\nA,"maj(A, B, C)",\n,,\nB,!A,,\n',
        'node,rule,notes\nA,"maj(A, B, C)"\nB,!A,checked\n',
        "gene;rule\nA;maj(A, B, C)\n;\nB;!A\n;\n",
        'node,rule,Reference,notes\nA,"maj(A, B, C)","Li, 2004",x | y\n# a, b, c\nB,!A\n',
        "targets\tfactors\tComment\nA\tmaj(A, B, C)\t#1\nB\t!A\t0.5\n",
    ],
)
def test_rules_as_spreadsheets_save_them(file, text):
    expected = tn.Network.from_rules({"A": "maj(A, B, C)", "B": "!A"})
    assert tn.read(file(text, "rules.csv")) == expected
