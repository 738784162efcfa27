from .binarization import binarize, thresholds

__all__ = ["binarize", "thresholds"]
