"""Whether an assignment is the composition of its marginals, and whether given marginals fit together."""

import math
from collections.abc import Sequence

from bn.errors import BeliefError, listing
from bn.graphs.junction import JunctionTree
from bn.sets.focal import FocalSets
from bn.sets.frame import braces
from bn.sets.masses import Weight, as_mass
from bn.views.display import number_text, set_text


def is_composed_of(joint: FocalSets, scopes: Sequence[Sequence[str]]) -> bool:
    """Whether the joint is the composition, from left to right, of its marginals on these variables."""
    parts = [joint.marginal(joint.frame.part(scope)) for scope in scopes]
    if missing := set(joint.frame.names).difference(*scopes):
        raise BeliefError(f"the graph leaves out {listing(sorted(missing))}")
    so_far = parts[0]
    for part in parts[1:]:
        whole = joint.marginal(so_far.frame.join(part.frame)[0])
        if not _is_composition(whole, so_far, part):
            return False
        so_far = whole
    return True


def check_consistent(tree: JunctionTree, marginals: Sequence[FocalSets]) -> None:
    """Name two marginals that differ on the variables that they share. Linked ones are enough to compare."""
    for first, second in map(sorted, tree.links):
        shared = marginals[first].frame.shared_with(marginals[second].frame)
        here, there = (marginals[clique].marginal(shared).masses for clique in (first, second))
        for focal in sorted({*here, *there}):
            if focal not in here or focal not in there or not _agree(here[focal], there[focal]):
                one, other = (number_text(as_mass(masses.get(focal, 0))) for masses in (here, there))
                raise BeliefError(
                    f"marginal {first + 1}, on {braces(tree.cliques[first])}, and marginal {second + 1}, on "
                    f"{braces(tree.cliques[second])}, are not consistent: on {listing(shared.names)}, the "
                    f"set {set_text(shared, focal)} has mass {one} in the one and {other} in the other"
                )


def _is_composition(whole: FocalSets, left: FocalSets, right: FocalSets) -> bool:
    """Whether whole = left ▷ right, where both are its marginals, without building the composition.

    Both sides sum to 1, so it is enough that they agree on the focal sets of `whole`.
    """
    _, join = left.frame.join(right.frame)
    to_left, to_right = whole.frame.projection(left.frame), whole.frame.projection(right.frame)
    conditional = right.conditional(right.frame.shared_with(left.frame))
    shares = dict(pair for group in conditional.values() for pair in group)
    for focal, mass in whole.masses.items():
        a, b = to_left(focal), to_right(focal)
        if not _agree(mass, left.masses[a] * shares[b]) or join(a, b) != focal:
            return False
    return True


def _agree(one: Weight, other: Weight) -> bool:
    return math.isclose(one, other, rel_tol=1e-9) if isinstance(as_mass(one), float) else bool(one == other)
