"""The measures of a ground program that predict what it costs to answer."""

from collections import Counter
from collections.abc import Hashable, Iterator

from compile.graphs.decomposition import decompose
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.structure import cycles, negated_within
from plp.analysis.report import GroundSize

LARGEST_CLIQUE = 8
PATIENCE = 0.05


def ground_size(program: GroundProgram) -> GroundSize:
    cyclic = cycles(program)
    return GroundSize(
        atoms=len(program.definitions),
        rules=len(program.rules),
        choices=len(program.used_choices),
        cycles=len(cyclic),
        largest_cycle=max(map(len, cyclic), default=0),
        negative_cycles=sum(bool(negated_within(program, component)) for component in cyclic),
    )


def estimated_width(program: GroundProgram) -> int:
    """An upper bound on the treewidth of the graph that joins the atoms of each rule."""
    numbers: dict[Hashable, int] = {}
    cliques = [[numbers.setdefault(v, len(numbers)) for v in clique] for clique in _cliques(program)]
    return decompose(len(numbers), cliques, patience=PATIENCE).width if numbers else 0


def _cliques(program: GroundProgram) -> Iterator[list[Hashable]]:
    uses = Counter(rule.choice for rule in program.rules)
    for index, rule in enumerate(program.rules):
        members: list[Hashable] = [abs(atom) for atom in (*rule.body, *rule.heads) if atom != NO_HEAD]
        if rule.choice is not None and uses[rule.choice] > 1:
            members.append(("choice", rule.choice))
        if len(members) <= LARGEST_CLIQUE:
            yield members
        else:  # a backend takes a long rule apart, so its length alone is no cost
            yield from ([("rule", index), member] for member in members)
