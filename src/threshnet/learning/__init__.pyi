from .crosstalk import Crosstalk
from .memories.coevolution import Coevolution, coevolve
from .memories.crosstalk_capacity import CapacityCurve, capacity_curve
from .memories.phases import PhaseDiagram, phase_diagram
from .memories.replica_theory import hopfield_capacity, hopfield_overlap
from .memories.retrieval import Recall, corrupt, overlap, recall
from .memories.storage_capacity import Capacity, capacity
from .memories.training import learn
from .oja.equilibria import Equilibria, Family, Kernel
from .oja.mean_field import MeanField
from .oja.solution import Limit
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
    "PhaseDiagram",
    "Recall",
    "capacity",
    "capacity_curve",
    "coevolve",
    "corrupt",
    "hopfield_capacity",
    "hopfield_overlap",
    "learn",
    "overlap",
    "phase_diagram",
    "recall",
]
