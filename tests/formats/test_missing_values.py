"""Missing values in tables of states are NaN, and never move or hide another value."""

import itertools

import numpy as np
import pandas as pd
import pytest

from threshnet.formats import read_states

NAN = np.nan


def same(table, expected):
    return np.array_equal(table.states, expected, equal_nan=True)


@pytest.mark.parametrize(
    "word", ["", " ", "?", "NA", '"NA"', "<NA>", "NaN", "nan", "N/A", "#N/A", "NULL", "None"]
)
def test_spellings(file, word):
    table = read_states(file(f"A,B,C\n{word},1,0\n1,{word},0\n0,1,{word}\n"))
    assert same(table, [[NAN, 1, 0], [1, NAN, 0], [0, 1, NAN]])


@pytest.mark.parametrize("separator", [",", "\t", ";", "xlsx"])
@pytest.mark.parametrize("word", ["", "NA"])
@pytest.mark.parametrize("layout", ["labelled", "plain", "turned", "bare"])
def test_any_pattern_of_gaps_as_pandas_writes_it(tmp_path, separator, word, layout):
    rng = np.random.default_rng(0)
    path = tmp_path / ("states.xlsx" if separator == "xlsx" else "states.txt")
    for _ in range(4 if separator == "xlsx" else 60):
        values = rng.choice([0, 1, NAN], rng.integers(2, 5, size=2), p=[0.25, 0.25, 0.5])
        gaps = np.isnan(values)
        hidden = {"plain": gaps.all(1).any(), "bare": gaps.all(1).any() or gaps.all(0).any()}
        if gaps.all() or (not word and hidden.get(layout)):
            continue
        frame = pd.DataFrame(values).add_prefix("g").rename("t{}".format).rename_axis("time")
        frame = frame.astype("Int64") if rng.integers(2) else frame
        saved = frame.T.rename_axis("gene") if layout == "turned" else frame
        options = {"index": layout in ("labelled", "turned"), "header": layout != "bare"}
        if separator == "xlsx":
            saved.to_excel(path, na_rep=word, **options)
        else:
            saved.to_csv(path, sep=separator, na_rep=word, **options)
        if layout == "bare" and path.read_bytes().split()[0] in (b",0,1", b";0;1"):
            continue  # this is also how pandas heads a table
        table = read_states(path, states_in="rows" if layout == "bare" else None)
        assert same(table, values), saved
        assert layout == "bare" or table.names == tuple(frame.columns)


@pytest.mark.parametrize(
    ("text", "names", "states"),
    [
        ("A,NA\n1,NA\nNA,0\n", "A NA", [[1, NAN], [NAN, 0]]),
        ("NA,A\nNA,NA\n1,0\n", "NA A", [[NAN, NAN], [1, 0]]),
        ("time,NA\n0,NA\n1,0\n", "NA", [[NAN], [0]]),
        ("gene,t0,t1\nNA,NA,1\nB,0,\n", "NA B", [[NAN, 0], [1, NAN]]),
        ("A\nNA\n1\n", "A", [[NAN], [1]]),
        ("A,B,\n1,,\n,0,\n", "A B", [[1, NAN], [NAN, 0]]),
        ("A,B\n1,,\n0,1,\n", "A B", [[1, NAN], [0, 1]]),
        ("Title,,\n,,\nA,B,C\n1,,\n0,,\n,,\n", "A B C", [[1, NAN, NAN], [0, NAN, NAN]]),
        ("Experiment,3,\nA,B,C\n1,,\n", "A B C", [[1, NAN, NAN]]),
        ("A,,B\n1,,\n0,,1\n", "A B", [[1, NAN], [0, 1]]),
        ("time,A,IDS,genotype\n0,1,NA,\n1,0,NA,\n", "A IDS", [[1, NAN], [0, NAN]]),
        ("time,A,B\nt0,1,\nt1,0,1\ntime,A,B\nt0,1,1\n", "A B", [[1, NAN], [0, 1], [1, 1]]),
        ('"A" "B"\n"1" NA -1\n"2" 1 NA\n', "A B", [[NAN, -1], [1, NAN]]),
        ("?1?\n011\n???\n", "x0 x1 x2", [[NAN, 1, NAN], [0, 1, 1], [NAN] * 3]),
    ],
)
def test_gaps_beside_names_titles_and_margins(file, text, names, states):
    table = read_states(file(text))
    assert (table.names, same(table, states)) == (tuple(names.split()), True)


def test_many_nodes_without_any_value_may_come_first(file):
    rows = itertools.chain(["gene,t0,t1"], map("g{},,".format, range(300)), ["A,0,1"])
    table = read_states(file("\n".join(rows)))
    assert same(table, [[NAN] * 300 + [0], [NAN] * 300 + [1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B,C\n1,0,\n1,0\n1,1,1\n", "line 3: expected 3 cells.*Write NA"),
        ("A B C\n1  1\n1 0 1\n", "line 2: expected 3 cells"),
        ("1,,0\n0,,1\n", "column 2 is empty"),
        ("NA\n1\n0\n", "line 1: 'NA' may be a name or a missing value"),
        ("A,B\n1,#DIV/0!\n0,1\n", "line 2, column 2"),
        ("A,B\n1,0\n,\n0,1\n1,1\n", "before line 4.*write NA"),
        ("A,B\n1,0\n,\n0,1\nA,B\n1,1\n0,0\n", "before line 4.*write NA"),
        ("series,A,B\nwt,1,0\n,,\n,0,1\n,1,1\n", "before line 4.*write NA"),
        ("gene,p,q,,r,s\nA,1,0,,1,1\n", r"before r \(column 5\)"),
        ("A\tB\nt0\t1\t\nt1\t0\t\n", "line 2: expected 2 cells"),  # R's, if B has no values
        ("time,A\nNA,1\n1,0\n2,1\n0,1\n1,1\n2,0\n", r"NA \(line 2\) has no time"),
        ("time,A\n0,1\n5,0\n,1\n1,1\n6,1\n", "line 4 has no time"),
        ("gene,p,q\n,1,0\n,0,1\n", "line 2 has no name"),
        ("01?\n1?\n011\n", "line 2"),
    ],
)
def test_what_may_not_be_a_missing_value_is_refused(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_states(file(text), states_in="columns" if "gene" in text else "rows").series()


def test_a_blank_column_ends_a_series_as_a_blank_row_does(file):
    table = read_states(file("gene,p,q,,r,s\nA,1,,,1,1\n"))
    assert same(table, [[1], [NAN], [1], [1]])
    assert table.series(blank_rows="split") == [[0, 1], [2, 3]]


def test_the_first_missing_value_is_named(file):
    read_states(file("time,A,B\nt0,1,0\n")).require_complete()
    with pytest.raises(ValueError, match=r"net.csv: t1 \(line 3\) has no value for 'B'"):
        read_states(file("time,A,B\nt0,1,0\nt1,0,\nt2,?,1\n")).require_complete()


def test_complete_states_are_wide_enough_to_multiply(file):
    states = read_states(file("A,B\n" + "1,0\n" * 300)).states
    assert (states.T @ states).tolist() == [[300, 0], [0, 0]]
