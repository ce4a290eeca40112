"""Seeded random assignments and networks, each with its brute-force joint."""

import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import bn
from tests.bn import reference as ref

SEEDS = range(120)
FORMS = ["masses", "masses", "masses", "ballooning", "boxed", "relation"]


@dataclass
class Sample:
    network: bn.BeliefNetwork
    joint: dict
    case_b: dict


def some_variables(rng, count):
    return {name: [f"{name.lower()}{i}" for i in range(rng.choice([2, 2, 3]))] for name in "ABCDEFG"[:count]}


def ordered(sets):
    """Iteration order follows string hashes, which differ between runs."""
    return sorted(sets, key=lambda item: sorted(x if isinstance(x, tuple) else sorted(x) for x in item))


def some_subset(rng, points):
    return frozenset(rng.sample(ordered(points), min(len(points), rng.choice([1, 1, 1, 2, 2, 3, 5]))))


def with_masses(rng, sets):
    return ref.normalised({focal: Fraction(rng.randint(1, 9)) for focal in sets})


def some_masses(rng, variables, names, count=4):
    return with_masses(rng, [some_subset(rng, ref.space(variables, names)) for _ in range(count)])


def some_assignment(rng, variables, names, count=4):
    masses = ref.stated(some_masses(rng, variables, names, count), names)
    return bn.BasicAssignment({name: variables[name] for name in names}, masses)


def above(rng, parents, children):
    """A set that projects onto `parents`, and is seldom a product."""
    return frozenset(point | child for point in ordered(parents) for child in some_subset(rng, children))


def some_family(rng, variables, nodes, parents, reachable, forms=FORMS):
    """A family in one of the forms, and its expansion. Some parent sets are left uncovered."""
    names, children, every = [*parents, *nodes], ref.space(variables, nodes), ref.space(variables, parents)
    form = rng.choice(forms)
    if form == "masses" or len(nodes) > 1 or max(map(len, reachable)) > 4:
        covered = [key for key in reachable if rng.random() < 0.8] + [some_subset(rng, every)]
        m = with_masses(rng, [above(rng, key, children) for key in covered for _ in range(2)])
        return bn.Family(nodes, parents, ref.stated(m, names)), m
    if form == "relation":
        relation, mass = above(rng, every, children), Fraction(rng.randint(1, 4), 4)
        family = bn.Relation(nodes[0], parents, ref.tuples(relation, names), mass)
        return family, ref.expand_relation(relation, mass, reachable, children)
    rows = {point: some_masses(rng, variables, nodes, 2) for point in ordered(every)}
    stated = {ref.tuples([point], parents)[0]: ref.stated(row, nodes) for point, row in rows.items()}
    return bn.Rows(nodes[0], parents, stated, form), ref.expand_rows(rows, reachable, form == "boxed")


@cache
def sample(seed):
    rng = random.Random(seed)
    ring = seed % 4 == 0  # two chains that part and meet again, which triangulation must fill in
    variables = some_variables(rng, rng.randint(5 if ring else 2, 6))
    pending, done, families, case_b = list(variables), [], [], {}
    joint = {ref.space(variables, []): Fraction(1)}
    while pending:
        nodes = [pending.pop(0) for _ in range(min(len(pending), rng.choice([1] * 7 + [2])))]
        parents = rng.sample(done, min(len(done), rng.choice([0, 1, 1, 2, 2, 2, 3])))
        if ring:
            parents = done[-2:][: 1 if pending else 2]
        reachable = ref.marginal(joint, parents)
        family, m = some_family(rng, variables, nodes, parents, ordered(reachable))
        covered = ref.marginal(m, parents)
        case_b |= dict.fromkeys(nodes, sum(mass for key, mass in reachable.items() if key not in covered))
        joint = ref.compose(joint, m, variables)
        families.append(family)
        done += nodes
    rng.shuffle(families)
    rng.shuffle(done)
    return Sample(bn.BeliefNetwork({name: variables[name] for name in done}, families), joint, case_b)


@cache
def sample_of_rows(seed):
    """A network that is mostly rows and nearly a polytree, with siblings and their common children."""
    rng = random.Random(seed)
    variables = some_variables(rng, rng.randint(3, 7))
    forms = rng.choice([["ballooning"], ["ballooning"] * 3 + ["relation"], ["ballooning"] * 4 + FORMS[2:]])
    joint, families, parts = {ref.space(variables, []): Fraction(1)}, {}, []
    for node in variables:
        joined = rng.sample(parts, min(len(parts), rng.choice([0, 1, 1, 2, 3])))
        parents = [rng.choice(part) for part in joined]
        if len(families) > 1 and rng.random() < 0.35:
            *_, first, second = families
            is_twin = families[first].parents == families[second].parents
            parents = [first, second] if is_twin else list(families[second].parents)
            joined = [part for part in parts if set(part) & set(parents)]
        reachable = ordered(ref.marginal(joint, parents))
        kinds = forms if parents else ["masses"]
        families[node], m = some_family(rng, variables, [node], parents, reachable, kinds)
        joint = ref.compose(joint, m, variables)
        parts = [part for part in parts if part not in joined] + [[node, *(n for p in joined for n in p)]]
        if len(joint) > 150:
            break
    return Sample(
        bn.BeliefNetwork({name: variables[name] for name in families}, families.values()), joint, {}
    )


def some_evidence(rng, variables, joint, sets):
    """Observations that often come from a focal set, so that all of the rules' cases are met."""
    names = rng.sample(list(variables), rng.randint(1, min(4, len(variables))))
    source = rng.choice([ordered(ref.marginal(joint, names))] * 2 + [[ref.space(variables, names)]])
    point = dict(rng.choice(ordered(rng.choice(source))))
    return {
        n: sorted({point[n], *(rng.sample(variables[n], rng.randint(0, 1)) if sets else ())}) for n in names
    }
