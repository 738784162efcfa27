from .controls.api import control
from .controls.result import Control
from .derrida_curve import Derrida, derrida
from .ensemble_result import Ensemble
from .ensembles import ensemble
from .flips import robustness
from .null_models import reweighted, rewired, sign_shuffled
from .random_networks import random_network
from .robustness_result import Robustness
from .screen_result import Screen
from .screening import screen

__all__ = [
    "Control",
    "Derrida",
    "Ensemble",
    "Robustness",
    "Screen",
    "control",
    "derrida",
    "ensemble",
    "random_network",
    "reweighted",
    "rewired",
    "robustness",
    "screen",
    "sign_shuffled",
]
