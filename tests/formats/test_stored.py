"""Files that a released version wrote. They are frozen: never write them again."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import threshnet as tn

STORED = {
    "scheduled": (
        tn.Network(
            [[0, 0.5, -1], [2, 0, 0], [0, -0.25, 1]],
            [0.5, 0, -1],
            coding="binary",
            tie="off",
            names=["TGFβ", "p53", "x y"],
            schedule=[["p53"], ["TGFβ", "x y"]],
            held={"p53": True},
        ),
        "946afb03e49bab39",
    ),
    "sparse-float32": (
        tn.Network(
            csr_array(np.float32([[0, 0.1, 0.2], [-0.3, 0, 0], [0, 0, 1]])), np.float32([0.3, 0, 0])
        ),
        "5e06dee9a131d2ff",
    ),
    "dense": (
        tn.Network(np.arange(1600).reshape(40, 40) * 7 % 11 - 5, tie="on"),
        "6d6ffc12fad3ff48",
    ),
}


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize("name", STORED)
def test_version_1_opens_whole(name, suffix):
    expected, fingerprint = STORED[name]
    net = tn.read(Path(__file__).with_name("stored") / f"{name}-version-1.{suffix}")
    assert net == expected
    assert type(net.weights) is type(expected.weights)
    assert net.weights.dtype == expected.weights.dtype
    assert net.form.fingerprint.startswith(fingerprint)  # checkpoints depend on it


def test_weights_too_far_apart_to_analyse_still_open(file):
    text = """{"format": "threshnet", "version": 1, "coding": "spin", "tie": "keep",
               "nodes": ["a", "b"], "inputs": [[1e-40, 0.5], [1, 0]]}"""
    with pytest.warns(UserWarning, match="opens, but cannot be analysed"):
        net = tn.read(file(text, "net.json"))
    assert net.weights.tolist() == [[1e-40, 0.5], [1, 0]]
    with pytest.raises(ValueError, match="'a' range from 1e-40"):
        tn.landscape(net)
    assert net.replace(weights=net.weights.round(9)).step([1, -1]).tolist() == [-1, 1]
