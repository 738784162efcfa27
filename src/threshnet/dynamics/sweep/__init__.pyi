from .api import landscape
from .result import Basin, Landscape

__all__ = ["Basin", "Landscape", "landscape"]
