from .bundled import model, model_names, model_notes
from .reading import read
from .tables.state_tables import StateTable, read_states
from .wirings import read_wiring
from .writing import write

__all__ = [
    "StateTable",
    "model",
    "model_names",
    "model_notes",
    "read",
    "read_states",
    "read_wiring",
    "write",
]
