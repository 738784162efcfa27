from .api import landscape

__all__ = ["landscape"]
