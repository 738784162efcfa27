import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from threshnet.formats import read_states

A, B = "0.1,2.0,0.2,2.1", "3.0,3.1,NA,0.5"
GEO = (
    '!Series_title,"A title"\n\n!Sample_channel_count,"1","1","1","1"\n'
    '!series_matrix_table_begin\n"ID_REF","p","q","r","s"\n{}!series_matrix_table_end\n'
)
ONE_SERIES = [[0, 1, 2, 3]]
STATES = [[0, 1], [1, 1], [0, np.nan], [1, 0]]
DOWN = [f"{a},{b}" for a, b in zip(A.split(","), B.split(","), strict=True)]


def down(header, labels):
    return "\n".join([header, *map(",".join, zip(labels.split(), DOWN, strict=True))])


@pytest.fixture
def binarize(cli):
    def run(text, *options, target="states.csv"):
        Path("levels.csv").write_text(text)
        return cli("binarize", "levels.csv", "--min-explained", 0, "-o", target, *options)

    return run


@pytest.mark.parametrize(
    ("text", "options", "series"),
    [
        (f"gene,s1,s2,s3,s4\nA,{A}\nB,{B}", "", ONE_SERIES),
        (f"Title\n\ngene,0,10,0,10\nA,{A}\nB,{B}", "", [[0, 1], [2, 3]]),
        (f",0,10,0,10\nA,{A}\nB,{B}", "--genes-in rows", [[0, 1], [2, 3]]),
        (f"p,q,r,s\nA,{A}\nB,{B}", "--genes-in rows", ONE_SERIES),
        (f",gene,p,q,r,s\n0,A,{A}\n1,B,{B}", "", ONE_SERIES),
        (f"series,x,x,y,y\ntime,0,1,2,3\nA,{A}\nB,{B}", "", [[0, 1], [2, 3]]),
        (
            f"Geneid,Chr,Start,End,Strand,Length,p,q,r,s\nA,1,5,9,+,4,{A}\nB,X,1,3,-,2,{B}",
            "",
            ONE_SERIES,
        ),
        (f"gene,p,q,r,s\nA,{A}\nB,{B}".replace(",", ";").replace(".", ","), "", ONE_SERIES),
        (GEO.format(f'"A",{A}\n"B",{B}\n').replace(",", "\t"), "", ONE_SERIES),
        (
            f"#1.2\n2,4\nName,Description,p,q,r,s\ne1,A,{A}\ne2,B,{B}".replace(",", "\t"),
            "--names-from Description",
            ONE_SERIES,
        ),
        (f"Hugo_Symbol,Entrez_Gene_Id,locus,p,q,r,s\nA,7,17p,{A}\nB,9,,{B}", "", ONE_SERIES),
        (f"0 10 0 10\nA,{A}\nB,{B}".replace(",", " "), "--genes-in rows", [[0, 1], [2, 3]]),
        (f"gene,p,q,r,s\nB,{B}\nC,{A}\nC,1,2,-Inf,4\n,{A}\nA,{A}", "--genes A,B", ONE_SERIES),
        (down("time,description,A,B", "0,x 1,x 2,y 3,y"), "", ONE_SERIES),
        (down("time,A,B", "0 0.5 1 2"), "", ONE_SERIES),
        (down("time,A,B", "early late early late"), "", [[0, 1], [2, 3]]),
        (down("condition,time,A,B", "wt,0 ko,0 wt,1 ko,1"), "", [[0, 2], [1, 3]]),
        (down("sample,A,B", "p q r s"), "--genes-in columns", ONE_SERIES),
        ("A,B\n{}\n{}\n\n{}\n{}".format(*DOWN), "--genes-in columns --blank-rows split", None),
    ],
)
def test_layouts_give_the_same_states_and_keep_their_series(binarize, text, options, series):
    outcome = binarize(text, *options.split())
    assert outcome.status == 0, outcome.err
    table = read_states("states.csv")
    assert table.names == ("A", "B")
    assert np.array_equal(table.states, STATES, equal_nan=True)
    assert table.series() == (series or [[0, 1], [2, 3]])


@pytest.mark.parametrize("target", ["states.csv", "states.tsv", "states.xlsx"])
@pytest.mark.parametrize("names", [("7157", "672"), ("NA", "None"), ("=A", "b, c"), ("T", "IDS")])
def test_any_names_are_read_back(binarize, names, target):
    text = 'gene,p,q,r,s\nfirst,{0}\n"{3}",{1}\n"{2}",{0}'.format(A, B, *names)
    assert binarize(text, "--genes", names[0], "--genes", names[1], target=target).status == 0
    table = read_states(target)
    assert (table.names, table.labels) == (names, tuple("pqrs"))
    assert np.array_equal(table.states, STATES, equal_nan=True)


def test_several_files_share_thresholds_as_in_python(cli):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.choice([5, 500], (2, 6, 8)))
    frames = [pd.DataFrame(part, list("ABCDEF")).rename_axis("gene") for part in counts]
    for frame, name in zip(frames, ("wt.csv", "ko.csv"), strict=True):
        frame.to_csv(name)
    assert "--log" in cli("binarize", "wt.csv", "ko.csv").err
    outcome = cli(
        "binarize", "wt.csv", "ko.csv", "--log", "-o", "s.csv", "--csv", "t.csv", "--json"
    )
    table, expected = read_states("s.csv"), pd.concat(tn.binarize(frames, log=True)).to_numpy()
    assert table.states.tolist() == expected.tolist() == outcome.json["states"]
    assert table.series() == [list(range(8)), list(range(8, 16))]
    saved = pd.read_csv("t.csv", index_col=0)
    pd.testing.assert_frame_equal(saved, tn.expression.thresholds(frames, log=True))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f",p,q,r,s\nA,{A}\nB,{B}", "", "--genes-in rows"),
        (f"sample,p,q,r,s\nA,{A}\nB,{B}", "", "--genes-in rows"),
        (f"A,1,2,3,4\nB,{B}", "--genes-in rows", "has no header"),
        (f"gene,p,q,r,s\nA,{A}\nB,1,2,low,4", "", "line 3, column 4, which is 'low'"),
        (f"gene,p,q,r,s\nA,{A}\nB,1,2,-Inf,4", "", "line 3, column 4, which is '-Inf'"),
        (f"gene,p,q,r,s\nA,{A}\nB,1,2,3", "", "line 3: expected 5 cells"),
        (f"gene,p,q,r,s\nA,{A}\nA,{B}", "", "'A' is in line 2 and in line 3"),
        ("gene\tp\tq\nA\t1,234\t12\n", "", "thousands separator"),
        ("gene;p;q;r\nA;8.500;12;1.234\n", "", "'8.500'.*thousands separator"),
        (f"gene,p,q,r,padj\nA,{A}", "", "'padj' seems to be a statistic"),
        (f"gene,p,q,r,s\nA,{A}\nSTEP,1,2,low,4\nB,{B}", "", "which is 'low'"),
        (f"gene,p,q,r,s\nA,{A}\nA,{B}", "--genes A", "'A' is in line 2 and in line 3"),
        (f"gene,symbol,p,q,r,s\ne1,A,{A}", "--names-from Symbol", "no column 'Symbol'"),
        (GEO.format(""), "", "supplementary files"),
        (GEO.format(f"A,{A}\nB,1,2,low,4\n"), "", "line 7, column 4"),
        (GEO.format(f"A,{A}\n")[:-25], "", "complete series matrix"),
        (down("day,A,B", "0 1 2 3"), "--genes-in columns", "'day' may be a gene"),
        (f"gene,p,q,r,s\nAbc,{A}", "--genes abc", "no gene 'abc'.*'Abc'"),
    ],
)
def test_refusals(binarize, text, options, message):
    outcome = binarize(text, *options.split())
    assert (outcome.status, Path("states.csv").exists()) == (2, False)
    assert re.search(message, outcome.err), outcome.err


def test_more_genes_than_excel_has_columns(binarize):
    text = "gene,p,q\n" + "".join(f"g{k},1,1\n" for k in range(16_383))
    outcome = binarize(text, target="states.xlsx")
    assert "16,384 columns" in outcome.err
    assert not Path("states.xlsx").exists()
