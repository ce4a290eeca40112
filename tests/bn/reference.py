"""The definitions, by brute force on the whole joint. Shares no code with the package.

A point is a frozenset of (variable, value) pairs, a focal set is a frozenset of points, and an
assignment is a dict from focal sets to fractions.
"""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod


def space(variables, names):
    return frozenset(map(frozenset, product(*([(n, v) for v in variables[n]] for n in names))))


def scope(m):
    return {name for name, _ in next(iter(next(iter(m))))}


def project(focal, names):
    return frozenset(frozenset(pair for pair in point if pair[0] in names) for point in focal)


def join(a, b):
    return frozenset(x | y for x in a for y in b if len(dict(x | y)) == len(x | y))


def total(pairs):
    sums = Counter()
    for focal, mass in pairs:
        sums[focal] += mass
    return {focal: mass for focal, mass in sums.items() if mass}


def marginal(m, names):
    return total((project(focal, names), mass) for focal, mass in m.items())


def compose(m1, m2, variables):
    shared, new = scope(m1) & scope(m2), scope(m2) - scope(m1)
    separator, keys = marginal(m2, shared), {b: project(b, shared) for b in m2}
    result = {}
    for a, mass in m1.items():
        key = project(a, shared)
        if key in separator:
            result |= {join(a, b): mass * m2[b] / separator[key] for b in m2 if keys[b] == key}
        else:
            result[join(a, space(variables, new))] = mass
    return result


def normalised(m):
    return {focal: mass / sum(m.values()) for focal, mass in m.items()}


def combine(m1, m2):
    return normalised(total((join(a, b), m1[a] * m2[b]) for a in m1 for b in m2 if join(a, b)))


def belief(m, event):
    return sum(mass for focal, mass in m.items() if focal <= event)


def plausibility(m, event):
    return sum(mass for focal, mass in m.items() if focal & event)


def event(variables, given):
    return space({**variables, **given}, variables)


def condition(m, variables, given, rule):
    """The posterior joint, which is empty where the rule divides by 0."""
    evidence = event(variables, given)
    if rule == "composition":
        return compose({space(given, given): Fraction(1)}, m, variables)
    if rule == "dempster":
        return normalised(total((focal & evidence, mass) for focal, mass in m.items() if focal & evidence))
    return normalised({focal: mass for focal, mass in m.items() if focal <= evidence})


def fagin_halpern(m, variables, given, name, values):
    evidence, a = event(variables, given), event(variables, {name: values})

    def lower(yes, no):
        support, against = belief(m, yes), plausibility(m, no)
        return support / (support + against) if against else 1

    return lower(evidence & a, evidence - a), 1 - lower(evidence - a, evidence & a)


def expand_rows(rows, parent_sets, boxed):
    """A family from rows, which map each parent point to an assignment on the child."""
    pairs = []
    for parents in map(list, parent_sets):
        for draws in product(*(rows[point].items() for point in parents)):
            sets = [focal for focal, _ in draws]
            if boxed:
                sets = [frozenset().union(*sets)] * len(sets)
            focal = frozenset(p | child for p, drawn in zip(parents, sets, strict=True) for child in drawn)
            pairs.append((focal, prod(mass for _, mass in draws)))
    return normalised(total(pairs))


def expand_relation(relation, mass, parent_sets, children):
    cylinders = [join(parents, children) for parents in parent_sets]
    return normalised(total(pair for c in cylinders for pair in [(c & relation, mass), (c, 1 - mass)]))


def tuples(focal, names):
    return [tuple(dict(point)[name] for name in names) for point in focal]


def stated(m, names):
    """An assignment as the package takes it."""
    return [(tuples(focal, names), mass) for focal, mass in m.items()]


def of(assignment):
    """One of the package's assignments in this module's terms."""
    names = list(assignment.variables)
    return {
        frozenset(frozenset(zip(names, [c] if len(names) == 1 else c, strict=True)) for c in focal): mass
        for focal, mass in assignment.masses.items()
    }
