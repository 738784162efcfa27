from .random_starts import sample
from .result import Sample, SampledAttractor

__all__ = ["Sample", "SampledAttractor", "sample"]
