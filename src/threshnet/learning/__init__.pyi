from .crosstalk import Crosstalk
from .memories.coevolution import Coevolution, coevolve
from .memories.retrieval import Recall, corrupt, recall
from .memories.storage_capacity import Capacity, CapacityCurve, capacity, capacity_curve
from .memories.training import learn
from .oja.equilibria import Equilibria, Family, Kernel
from .oja.mean_field import Limit, MeanField
from .pca.estimator import OjaPCA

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
