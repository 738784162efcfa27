from .crosstalk import Crosstalk
from .equilibria import Equilibria, Family, Kernel
from .mean_field import Limit, MeanField
from .pca import OjaPCA

__all__ = ["Crosstalk", "Equilibria", "Family", "Kernel", "Limit", "MeanField", "OjaPCA"]
