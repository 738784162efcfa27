import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import threshnet as tn
from tests import oracle


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 3.5 * stats.sem(values)


def test_rows_match_the_definition():
    result = tn.ensemble([3, 6], 6, symmetry=[0, 0.5], dilution=0.3, law="sign", coding="binary")
    table = result.to_frame()
    assert (len(table), result.varied) == (24, ("size", "symmetry"))
    for row in table.to_dict("records"):
        settings = {name: row[name] for name in ("size", "symmetry", "dilution", "seed")}
        net = tn.studies.random_network(**settings, law="sign", coding="binary")
        assert (net.weights == result.network(row["network"]).weights).all()
        cycles, transients = oracle.landscape(net)
        basins, periods = [basin for _, basin in cycles], Counter(len(c) for c, _ in cycles)
        assert {int(k[7:]): n for k, n in row.items() if k[:7] == "period_" and n} == periods
        expected = {
            "attractors": len(cycles),
            "fixed_points": periods[1],
            "longest_period": max(periods),
            "basin_entropy": stats.entropy(basins, base=2),
            "largest_basin": max(basins) / sum(basins),
            "mean_transient": np.average(range(len(transients)), weights=transients),
            "longest_transient": len(transients) - 1,
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)
    means = table.groupby(["size", "symmetry"]).period_2.agg(["mean", "sem"]).to_numpy()
    assert result.means()[["period_2", "period_2_error"]].to_numpy() == pytest.approx(means)


def test_ties_need_an_even_number_of_unit_inputs():
    table = tn.ensemble(6, 5, in_degree=[2, 3], law="sign").to_frame()
    assert table.can_tie.tolist() == [True] * 5 + [False] * 5
    assert not tn.ensemble(6, 5).to_frame().can_tie.any()


def test_periods_of_symmetric_and_antisymmetric_networks():
    # Goles and Olivos (1980); Goles (1986).
    for symmetry, periods in (1, {1, 2}), (-1, {4}):
        rows = tn.ensemble([6, 10, 13], 50, symmetry=symmetry).to_dict()["networks"]
        assert {int(period) for row in rows for period in row["periods"]} == periods


@pytest.mark.parametrize(("size", "two_cycles"), [(6, 0.7009), (10, 0.8935)])
def test_independent_weights_give_one_fixed_point_and_the_predicted_2_cycles(size, two_cycles):
    def chance(overlap):
        return math.asin(np.clip(overlap / (size - 1), -1, 1)) / math.pi

    predicted = sum(
        math.comb(size, d) / 2
        * (0.5 + chance(size - 1 - 2 * d)) ** (size - d)
        * (0.5 - chance(size + 1 - 2 * d)) ** d
        for d in range(1, size + 1)
    )  # fmt: skip
    assert predicted == pytest.approx(two_cycles, abs=1e-4)
    result = tn.ensemble(size, 3000)
    assert_mean(result.count(1), 1)
    assert_mean(result.count(2), predicted)


def test_fixed_points_of_symmetric_networks_grow_with_exponent_0_199():
    # Tanaka and Edwards (1980).
    means = tn.ensemble([6, 10, 14], 1000, symmetry=1).means()
    slope, _ = np.polyfit(means["size"], np.log(means.fixed_points), 1)
    assert slope == pytest.approx(0.199, abs=0.008)


def test_one_seed_one_result():
    first, second = (tn.ensemble([5, 7], 150, seed=4, threads=threads) for threads in (1, 3))
    assert first.to_dict() == second.to_dict()
    assert not set(first.seeds) & set(tn.ensemble([5, 7], 150, seed=5).seeds)


@pytest.mark.parametrize("null", ["rewired", "reweighted"])
def test_null_models_stand_beside_their_network(null):
    net = tn.model("budding-yeast")
    result = tn.ensemble(net, 5, null=null)
    assert (result.observed["fixed_points"], result.observed["largest_basin"]) == (7, 1764 / 2048)
    assert result.network(3).edges() == getattr(tn.studies, null)(net, seed=result.seeds[3]).edges()
    assert result.to_frame().attractors[3] == len(oracle.landscape(result.network(3))[0])


def test_a_single_network_has_no_standard_error():
    document = json.loads(json.dumps(tn.ensemble(4, 1).to_dict(), allow_nan=False))
    assert document["means"][0]["attractors_error"] is None


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (0, {}, "`size` must be a whole number"),
        ("10", {}, "`size` must be a whole number"),
        ([], {}, "`size` is empty"),
        (5, {"count": 0}, "`count`"),
        (5, {"symmetry": 2}, r"in \[-1, 1\].* got 2"),
        (5, {"dilution": float("nan")}, r"in \[0, 1\].* got nan"),
        (5, {"in_degree": 5}, "at most 4"),
        (5, {"in_degree": 2, "symmetry": 1}, "use `dilution`"),
        (5, {"law": "normal"}, "`law` must be one of"),
        (5, {"tie": "up"}, "`tie`"),
        (5, {"null": "rewired"}, "needs a network"),
        ([5, 100], {}, "100"),
        (tn.Network([[1]]), {}, "`null` must be one of"),
        (tn.Network([[1]]), {"null": "rewired", "symmetry": 1}, "do not apply"),
        (tn.Network([[1]]), {"null": "rewired", "law": "sign"}, "does not apply"),
    ],
)
def test_bad_options(source, options, message):
    with pytest.raises(ValueError, match=message):
        tn.ensemble(source, **options)


@pytest.mark.parametrize("conventions", [{}, {"coding": "binary"}, {"held": {0: "on"}}])
def test_a_few_networks_that_can_tie_among_many(conventions):
    result = tn.ensemble(4, 100, dilution=0.3, thresholds=[0, 0, 0.5, 0.5], **conventions)
    assert result.columns()["can_tie"].tolist() == [result.network(k).can_tie() for k in range(100)]
    assert result.columns()["can_tie"].any()
