from .integer_form import IntegerForm
from .model import Network
from .states import from_text, to_text

__all__ = ["IntegerForm", "Network", "from_text", "to_text"]
