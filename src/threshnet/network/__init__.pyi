from .integer_form import IntegerForm
from .model import Network
from .states import from_text, to_text
from .subcube import Subcube

__all__ = ["IntegerForm", "Network", "Subcube", "from_text", "to_text"]
