"""Networks whose chains mix slowly, with fates that are known in closed form."""

import numpy as np

import threshnet as tn


def rare_exits(count, *, in_order=False):
    """Oscillators x that must all be on before A or B can turn on, which ends the race.

    B has two such chances and A has one, so B wins two times out of three. The race
    takes about 2^count moves, or count! if the oscillators can only turn on `in_order`.
    """
    open_gate = " & ".join([*(f"x{k}" for k in range(count)), "!A & !B & !C"])
    before = ["".join(f" & x{j}" for j in range(k * in_order)) for k in range(count)]
    rules = {f"x{k}": f"!x{k} & !A & !B & !C{before[k]}" for k in range(count)}
    rules |= {"A": f"A | {open_gate}", "B": f"B | C | {open_gate}", "C": f"!B & (C | {open_gate})"}
    return tn.Network.from_rules(rules)


def dense(seed, size, thresholds=0):
    """Gaussian weights. Runs wander through most states before they find a fixed point."""
    weights = np.round(1000 * np.random.default_rng(seed).normal(size=(size, size)))
    return tn.Network(weights, thresholds)
