from .bundled import model, model_names, model_notes
from .edge_lists import read_wiring
from .reading import read
from .state_tables import StateTable, read_states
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
