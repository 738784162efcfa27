from .coupled import Coevolution, coevolve
from .crosstalk import Crosstalk
from .cues import Recall, corrupt, recall
from .equilibria import Equilibria, Family, Kernel
from .mean_field import Limit, MeanField
from .memory import learn
from .pca import OjaPCA
from .storage import Capacity, CapacityCurve, capacity, capacity_curve

__all__ = [
    "Capacity",
    "CapacityCurve",
    "Coevolution",
    "Crosstalk",
    "Equilibria",
    "Family",
    "Kernel",
    "Limit",
    "MeanField",
    "OjaPCA",
    "Recall",
    "capacity",
    "capacity_curve",
    "coevolve",
    "corrupt",
    "learn",
    "recall",
]
