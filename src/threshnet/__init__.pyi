from . import dynamics, expression, formats, learning, network, studies, synthesis, views
from .dynamics import (
    attractors,
    count_fixed_points,
    landscape,
    sample,
    simulate,
    stationary,
    trap_spaces,
)
from .errors import TooLarge, Undecided, Unrealizable
from .expression import binarize
from .formats import model, read, write
from .learning import Crosstalk, MeanField, OjaPCA, learn
from .network import Network
from .studies import control, ensemble, screen
from .synthesis import continuations, core_bound, embed, synthesize, synthesize_core

__all__ = [
    "Crosstalk",
    "MeanField",
    "Network",
    "OjaPCA",
    "TooLarge",
    "Undecided",
    "Unrealizable",
    "attractors",
    "binarize",
    "continuations",
    "control",
    "core_bound",
    "count_fixed_points",
    "dynamics",
    "embed",
    "ensemble",
    "expression",
    "formats",
    "landscape",
    "learn",
    "learning",
    "model",
    "network",
    "read",
    "sample",
    "screen",
    "simulate",
    "stationary",
    "studies",
    "synthesis",
    "synthesize",
    "synthesize_core",
    "trap_spaces",
    "views",
    "write",
]
