from .tables import attractor_table, text_table

__all__ = ["attractor_table", "text_table"]
