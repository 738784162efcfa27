from .random_starts import sample
from .result import Sample, Sighting

__all__ = ["Sample", "Sighting", "sample"]
