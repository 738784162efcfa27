from .automata import Automaton, embed_maps
from .bounds import core_bound, rank_bound, refined_bound, refined_hypothesis
from .collapse import collapses, collapsing_network, meets_cone_condition
from .continuation import Continuations, Criteria, continuations, sufficient_criteria
from .core import synthesize_core
from .degeneracy import Degeneration, degeneration, rank, subspace_signs
from .design import Design
from .embedding import embed
from .equivalence import Equivalence, equivalent
from .hadamard import HadamardNetwork, hadamard_network
from .individual import synthesize
from .neuron import fit_neuron
from .signs import ForcedSigns, forced_signs

__all__ = [
    "Automaton",
    "Continuations",
    "Criteria",
    "Degeneration",
    "Design",
    "Equivalence",
    "ForcedSigns",
    "HadamardNetwork",
    "collapses",
    "collapsing_network",
    "continuations",
    "core_bound",
    "degeneration",
    "embed",
    "embed_maps",
    "equivalent",
    "fit_neuron",
    "forced_signs",
    "hadamard_network",
    "meets_cone_condition",
    "rank",
    "rank_bound",
    "refined_bound",
    "refined_hypothesis",
    "subspace_signs",
    "sufficient_criteria",
    "synthesize",
    "synthesize_core",
]
