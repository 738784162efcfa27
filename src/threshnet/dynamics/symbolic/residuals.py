"""The program that describes what is left of a part's circuit under a partial start.

Going forward, each wire is found to be on, off or unknown. Going backward, a wire is *felt* if a
change of it might reach an output. A wire that is felt and unknown is *live*. The live wires, the
functions left of the live gates and the known outputs make up the residual. Nothing else may be in
its description, or equal residuals would not merge.
"""

from typing import NamedTuple

from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.circuit import Circuit
from threshnet.dynamics.symbolic.gates import AND, Pair, evaluation, is_self_dual
from threshnet.dynamics.symbolic.parts import TOO_INTRICATE, Part, Unrolled
from threshnet.dynamics.symbolic.program import ALWAYS, NEVER, Program
from threshnet.errors import TooLarge

_NANOSECONDS_PER_OPERATION = 400  # to write it
_MOST_OPERATIONS = 1 << 21  # writing this many takes a second or two


class _Trace:
    """One pass forward and backward through the gates under some literals.

    Attributes
    ----------
    outputs
        The pair of each of the literals.
    wiring, marks
        Together these describe the live gates. The wiring is the same in the mirror image.
    felt, live
        For each of the given nodes, whether its value is felt, and whether it is live.
    """

    def __init__(
        self,
        program: Program,
        circuit: Circuit,
        given: dict[int, Pair],
        wanted: list[tuple[int, int]],
        budget: Budget,
    ) -> None:
        """`given` has the pair of each node, and `wanted` has literals with when they are felt."""
        pairs = {0: (NEVER, ALWAYS)} | {1 + node: pair for node, pair in given.items()}

        def pair_of(literal: int) -> Pair:
            on, off = pairs[literal >> 1]
            return (off, on) if literal & 1 else (on, off)

        def where_unknown(wire: int, condition: int) -> int:
            return program.both(condition, program.both(*pairs[wire]))

        evaluated = []
        for wire in circuit.wires_under([literal for literal, _ in wanted]):
            function, literals = circuit.gates[wire]
            code, (on, off), sensitive, marks = evaluation(function)
            budget.spend(_NANOSECONDS_PER_OPERATION * len(code))
            values = program.include(code, [value for k in literals for value in pair_of(k)])
            if len(program) > _MOST_OPERATIONS:
                raise TooLarge(TOO_INTRICATE)
            pairs[wire] = values[on], values[off]
            evaluated.append((wire, [values[k] for k in sensitive], [values[k] for k in marks]))

        felt = dict.fromkeys(pairs, NEVER)
        for literal, condition in wanted:
            felt[literal >> 1] = program.either(felt[literal >> 1], condition)
        self.wiring: list[int] = []
        self.marks: list[int] = []
        for wire, sensitive, marks in reversed(evaluated):
            budget.spend(_NANOSECONDS_PER_OPERATION * 10 * len(sensitive))
            function, literals = circuit.gates[wire]
            live = where_unknown(wire, felt[wire])
            self.marks += [program.both(live, mark) for mark in marks]
            # An "and" that is live reads exactly those of its inputs that are live.
            if function == AND:
                self.wiring.append(live)
            for literal, matters in zip(literals, sensitive, strict=True):
                passed = program.both(felt[wire], matters)
                felt[literal >> 1] = program.either(felt[literal >> 1], passed)
                if function != AND:
                    self.wiring.append(where_unknown(literal >> 1, passed))
        self.outputs = [pair_of(literal) for literal, _ in wanted]
        self.felt = [felt[1 + node] for node in given]
        self.live = [where_unknown(1 + node, felt[1 + node]) for node in given]


class Residuals(NamedTuple):
    """A program whose arguments are the pairs of a part's variables, and its results.

    Attributes
    ----------
    felt, live
        One value for each variable.
    description
        With `live`, these values are equal only for equal residuals, or for mirror images if
        the part is `mirrored`.
    dynamics
        For starts that give values to the inputs alone. Where these are equal, the outputs that
        the inputs leave open take the same course from every start.
    """

    program: Program
    felt: list[int]
    live: list[int]
    description: list[int]
    mirrored: bool
    dynamics: list[int]


def residuals_of(network: Unrolled, part: Part, budget: Budget) -> Residuals:
    """Write the program for one part."""
    circuit, program = network.circuit, Program(2 * len(part.variables))
    pairs = zip(program.arguments[::2], program.arguments[1::2], strict=True)
    given = dict(zip(part.variables, pairs, strict=True))
    literals = [network.last[node] for node in part.outputs]
    trace = _Trace(program, circuit, given, [(k, ALWAYS) for k in literals], budget)
    functions = {circuit.gates[wire].function for wire in circuit.wires_under(literals)}
    mirrored = all(map(is_self_dual, functions))
    marks = trace.marks + [value for pair in trace.outputs for value in pair]
    description = trace.wiring + (_oriented(program, marks) if mirrored else marks)

    dynamics = []
    if part.input_count:
        # What the inputs decide stays so. It matters only through its effect on the next step.
        unknown = [program.both(*pair) for pair in trace.outputs]
        wanted = [(network.following[n], k) for n, k in zip(part.outputs, unknown, strict=True)]
        given = dict(zip(part.outputs, trace.outputs, strict=True))
        step = _Trace(program, circuit, given, wanted, budget)
        dynamics = [*unknown, *trace.live, *trace.wiring, *trace.marks]
        dynamics += [*step.live, *step.wiring, *step.marks]
        for is_open, pair in zip(unknown, step.outputs, strict=True):
            dynamics += [program.both(is_open, value) for value in pair]
    return Residuals(program, trace.felt, trace.live, description, mirrored, dynamics)


def _oriented(program: Program, marks: list[int]) -> list[int]:
    """Exchange the marks of every pair, or of none, so that mirror images come out alike."""
    pairs, exchange = list(zip(marks[::2], marks[1::2], strict=True)), NEVER
    for first, second in pairs:  # the last pair whose marks differ decides
        if_first = program.select(second, exchange, ALWAYS)
        exchange = program.select(first, if_first, program.select(second, NEVER, exchange))
    return [program.select(exchange, *pair[::way]) for pair in pairs for way in (-1, 1)]
