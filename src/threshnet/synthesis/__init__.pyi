from .design import Design
from .individual import synthesize
from .neuron import fit_neuron

__all__ = ["Design", "fit_neuron", "synthesize"]
