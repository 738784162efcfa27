from .conjugacy.conjugate import Conjugacy, conjugate
from .cores.automata import Automaton, embed_maps
from .cores.core import synthesize_core
from .cores.embedding import embed
from .design import Design, FilledValue
from .theory.bounds import core_bound, rank_bound, refined_bound, refined_hypothesis
from .theory.collapse import collapses, collapsing_network, meets_cone_condition
from .theory.degeneracy import Degeneration, degeneration, rank, subspace_signs
from .theory.equivalence import Equivalence, equivalent
from .theory.hadamard import HadamardNetwork, hadamard_network
from .transitions.continuation import Continuations, Criteria, continuations, sufficient_criteria
from .transitions.individual import synthesize
from .transitions.neuron import fit_neuron
from .transitions.signs import ForcedSigns, forced_signs

__all__ = [
    "Automaton",
    "Conjugacy",
    "Continuations",
    "Criteria",
    "Degeneration",
    "Design",
    "Equivalence",
    "FilledValue",
    "ForcedSigns",
    "HadamardNetwork",
    "collapses",
    "collapsing_network",
    "conjugate",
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
