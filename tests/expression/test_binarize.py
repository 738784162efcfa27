"""Binarisation against brute force, scikit-learn's KMeans and BoolNet."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import threshnet as tn
from threshnet.expression import thresholds

pytestmark = pytest.mark.filterwarnings("ignore:No two levels")
NAN = np.nan
PLAIN = {"genes_in": "rows", "log": False, "doubt": 0, "min_explained": 0}
# Spellman et al. (1998), Mol. Biol. Cell 9:3273, as BoolNet's `yeastTimeSeries` has them, and
# the states and thresholds of its `binarizeTimeSeries`.
YEAST = {
    "Fkh2": "-.53 -.53 -.34 -.29 -.29 .05 -.01 .06 .48 .23 0 .05 .48 .11",
    "Swi5": "-1.33 -.93 .83 -.73 -.78 -.85 -.07 .51 .64 .6 .58 .62 .61 .29",
    "Sic1": ".62 -.68 -.21 -.26 -.36 -.5 -.45 -.34 -.17 -.28 .38 .65 .96 .65",
    "Clb1": "-1.78 -1.63 -1.7 -1.7 -.7 -.03 .56 .92 1.02 1.08 1.45 1 .99 .53",
}
BOOLNET_STATES = "00000111111111", "00100011111111", "10000000001111", "00000111111111"
BOOLNET_THRESHOLDS = -0.1174444, -0.2058889, 0.1454444, -0.3332222


def squares(values, high):
    return sum(part.var() * len(part) for part in (values[high], values[~high]))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1e-3, 1e6), (1e30, 0)])
def test_no_partition_has_a_smaller_sum_of_squares(scale, offset):
    rng = np.random.default_rng(0)
    genes = np.concatenate([rng.lognormal(size=(15, 7)), rng.integers(4, size=(15, 7))])
    genes[rng.random(genes.shape) < 0.15] = NAN
    states = tn.binarize(genes * scale + offset, **PLAIN).to_numpy().T
    assert np.array_equal(np.isnan(states), np.isnan(genes))
    for gene, state in zip(genes, states, strict=True):
        values = gene[~np.isnan(gene)]
        splits = [*itertools.product((False, True), repeat=len(values))][1:-1]
        best = min(squares(values, np.array(high)) for high in splits)
        assert squares(values, state[~np.isnan(gene)] == 1) == pytest.approx(best, abs=1e-5)


@threadpool_limits.wrap(1)
def test_kmeans_finds_the_same_levels_or_worse_ones():
    genes = np.random.default_rng(1).normal(size=(20, 40))
    found, equal = thresholds(genes, **PLAIN), 0
    for values, gene in zip(genes, found.itertuples(), strict=True):
        fitted = KMeans(2, n_init=5, random_state=0).fit(values[:, None])
        assert (1 - gene.explained) * values.var() * len(values) <= fitted.inertia_ + 1e-9
        equal += np.allclose(sorted(fitted.cluster_centers_[:, 0]), (gene.low, gene.high))
    assert equal >= 15


def test_yeast_as_in_boolnet():
    yeast = pd.DataFrame({gene: map(float, text.split()) for gene, text in YEAST.items()}).T
    expected = np.array([list(map(int, text)) for text in BOOLNET_STATES]).T
    assert np.array_equal(tn.binarize(yeast, **PLAIN), expected)
    assert thresholds(yeast, **PLAIN).threshold.tolist() == pytest.approx(BOOLNET_THRESHOLDS, 1e-6)
    with pytest.warns(UserWarning, match="1 of 4 genes.*: Fkh2"):
        careful = tn.binarize(yeast, genes_in="rows")
    assert ((careful == expected) | careful.isna()).all(axis=None)
    assert careful.isna().sum().tolist() == [14, 1, 0, 1]


@pytest.mark.parametrize("samples", [3, 4, 7, 14, 25, 70, 500])
def test_one_gene_of_noise_in_twenty_seems_to_have_two_levels(samples):
    noise = np.random.default_rng(samples).normal(size=(3000, samples))
    passed = thresholds(noise, genes_in="rows").verdict == "two levels"
    assert passed.mean() == pytest.approx(0.05, abs=0.015)


def test_the_doubtful_band_and_the_reasons():
    genes = {
        "switch": [0, 0, 0, 0, 0, 0, 4.5, 10, 10, 10, 10, 10, 10, NAN],
        "flat": [0.3] * 13 + [0.1 + 0.2],
        "ramp": range(14),
        "lost": [NAN] * 14,
        "pair": [0, 10] + [NAN] * 12,
        "faint": [0, 0.1] * 7,
    }
    options = {"genes_in": "columns", "min_change": 0.5}
    found = thresholds(pd.DataFrame(genes), **options)
    few = ["too few values"] * 2
    assert found.verdict.tolist() == ["two levels", "constant", "one level", *few, "small change"]
    low, gap = 4.5 / 7, 10 - 4.5 / 7
    band = found.loc["switch", ["off_below", "threshold", "on_above"]].tolist()
    assert band == pytest.approx([low + share * gap for share in (0.35, 0.5, 0.65)])
    states = tn.binarize(pd.DataFrame(genes), **options)
    assert np.array_equal(states["switch"], [0] * 6 + [NAN] + [1] * 6 + [NAN], equal_nan=True)
    assert states.drop(columns="switch").isna().all(axis=None)


def test_counts_need_a_decision_and_must_exceed_counting_noise():
    counts = [[2, 3, 1, 2, 300, 900, 5000, 700], [0, 0, 2, 0, 2, 0, 2, 2], [100, 150] * 4]
    with pytest.raises(ValueError, match=r"'x0' reaches 5000.*log=True"):
        tn.binarize(counts, genes_in="rows")
    found = thresholds(counts, genes_in="rows", log=True)
    assert found.verdict.tolist() == ["two levels", "small change", "small change"]
    assert found.loc["x2", ["low", "high"]].tolist() == pytest.approx([100, 150])
    assert tn.binarize(counts, genes_in="rows", log=True)["x0"].tolist() == [0] * 4 + [1] * 4


def test_series_share_their_thresholds_and_go_into_synthesis():
    first = pd.DataFrame({"A": [0.1, 0.0, 0.2], "B": [0.0, 3.0, 3.1]}).rename_axis("time")
    second = pd.DataFrame({"B": [0.1, 0.2, 0.0], "A": [2.0, 2.1, 1.9]}).rename_axis("time")
    states = tn.binarize({"wt": first, "ko": second})
    assert states["wt"].to_numpy().tolist() == [[0, 0], [0, 1], [0, 1]]
    assert states["ko"].to_numpy().tolist() == [[1, 0]] * 3
    network = tn.synthesize(sequences=tn.binarize([first.T, second.T])).network
    assert (network.names, network.step([0, 0]).tolist()) == (("A", "B"), [0, 1])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (np.eye(3), {"genes_in": None}, "genes_in='rows'"),
        ([1, 2, 3], {}, "Expected a table"),
        (pd.DataFrame({"gene": ["A"], "s": [1]}), {}, "set_index\\('gene'\\)"),
        (pd.DataFrame({"A": [1, 2], "Time (h)": [0, 1]}), {}, "'Time \\(h\\)' seems to label"),
        (pd.DataFrame({"day": [0, 1], "A": [1, 2]}), {}, "'day' seems to label"),
        (pd.DataFrame([[1, 2]], columns=["A", "A"]), {}, "'A' is repeated"),
        (pd.DataFrame({"Length": [900], "s": [1]}), {"genes_in": "rows"}, "'Length' seems to"),
        (pd.DataFrame({"s": [1], "logFC": [2]}), {"genes_in": "rows"}, "'logFC' seems to"),
        (pd.DataFrame({("e1", "A"): [1, 2]}), {}, "droplevel"),
        ([[0, -np.inf]], {}, "'x1' is infinite"),
        ([[0, -1]], {"log": True}, "'x1' has a negative value"),
        ([np.eye(2), np.eye(3)], {}, "tables 1 and 2 has the gene 'x2'"),
        (np.eye(2), {"doubt": 2}, "doubt"),
        (np.eye(2), {"min_change": NAN}, "min_change"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(ValueError, match=message):
        tn.binarize(table, **{"genes_in": "columns"} | options)
