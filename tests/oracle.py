"""The semantics by their definitions, for tiny programs. It imports nothing from the product.

An atom is a tuple of strings: a predicate, then constants and (capitalised) variables.
A literal is an atom and a sign.
"""

from collections import Counter
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from math import prod
from typing import NamedTuple

FALSE, UNDEFINED, TRUE = range(3)


class Impossible(Exception):
    """The evidence has probability 0."""


class Inconsistent(Exception):
    """Some total choice has no stable model."""


class Clause(NamedTuple):
    heads: tuple  # none for a constraint
    body: tuple = ()
    chances: tuple = ()  # one for each head, or none if the clause is certain


class Case(NamedTuple):
    clauses: tuple
    queries: tuple = ()  # ground conjunctions of literals
    evidence: tuple = ()  # ground literals


def marginals(case):
    """For each query, the probabilities that it is true and that it is undefined, given the evidence."""
    models = [(weight, well_founded(rules)) for weight, rules in worlds(case.clauses)]
    models = [(weight, model) for weight, model in models if value(case.evidence, *model) == TRUE]
    if not (total := sum(weight for weight, _ in models)):
        raise Impossible
    return [
        tuple(sum(w for w, model in models if value(query, *model) == v) / total for v in (TRUE, UNDEFINED))
        for query in case.queries
    ]


def bounds(case):
    """For each query, its least and greatest probability given the evidence, over the stable models."""
    table = _stable_table(case)

    def least(query, wanted):
        # Each total choice gives its weight to the model that does the query most harm.
        good = bad = 0
        for weight, models in table:
            verdicts = {holds(query, m) == wanted if holds(case.evidence, m) else None for m in models}
            bad += weight * (False in verdicts)
            good += weight * (verdicts == {True})
        return good / (good + bad) if bad else Fraction(1)

    return [(least(query, True), 1 - least(query, False)) for query in case.queries]


def masses(case):
    """The mass of each set of the queries' joint values, once the models that deny the evidence are gone."""
    found = Counter()
    for weight, models in _stable_table(case):
        kept = [model for model in models if holds(case.evidence, model)]
        found[frozenset(tuple(holds(query, model) for query in case.queries) for model in kept)] += weight
    conflict = found.pop(frozenset(), 0)
    return {focal: weight / (1 - conflict) for focal, weight in found.items()}


def value(literals, true, possible):
    truths = (((atom in true) + (atom in possible), sign) for atom, sign in literals)
    return min((truth if sign else TRUE - truth for truth, sign in truths), default=TRUE)


def holds(literals, model):
    return all((atom in model) == sign for atom, sign in literals)


def ground(clauses):
    """Every instance over the constants, less those with a positive goal that nothing derives."""
    constants = sorted({t for clause in clauses for t in _terms(clause) if not t.istitle()})
    instances = []
    for clause in clauses:
        variables = sorted({term for term in _terms(clause) if term.istitle()})
        for values in product(constants, repeat=len(variables)):
            instances.append(_instance(clause, dict(zip(variables, values, strict=True))))
    derivable = _least([(head, clause.body) for clause in instances for head in clause.heads], set())
    return [clause for clause in instances if all(atom in derivable for atom, sign in clause.body if sign)]


def count_worlds(clauses):
    return prod(len(_alternatives(clause)) for clause in ground(clauses))


def worlds(clauses):
    """The probability and the rules of each total choice. A constraint's head is None."""
    for picks in product(*map(_alternatives, ground(clauses))):
        weight = prod((chance for chance, _ in picks if chance != 1), start=Fraction(1))
        yield weight, [rule for _, rules in picks for rule in rules]


def well_founded(rules):
    """The true and the possible atoms, by Van Gelder, Ross and Schlipf's unfounded sets."""
    true, possible = set(), {head for head, _ in rules if head}
    while True:
        values = [(head, body, value(body, true, possible)) for head, body in rules if head]
        derived = {head for head, _, truth in values if truth == TRUE}
        usable = [(head, {a for a, sign in body if sign}) for head, body, truth in values if truth != FALSE]
        unfounded = set(possible)
        while founded := {head for head, needs in usable if head in unfounded and not needs & unfounded}:
            unfounded -= founded
        if derived == true and not unfounded:
            return true, possible
        true, possible = derived, possible - unfounded


def stable_models(rules):
    """Try every guess at the negated atoms that the well-founded model leaves open."""
    true, possible = well_founded(rules)
    negated = {atom for _, body in rules for atom, sign in body if not sign}
    free = sorted(negated & (possible - true))
    guesses = (true.union(extra) for size in range(len(free) + 1) for extra in combinations(free, size))
    tried = ((guess, _least(rules, guess)) for guess in guesses)
    return [model for guess, model in tried if model & negated == guess & negated and None not in model]


def _stable_table(case):
    table = _all_stable_models(case.clauses)
    if not all(models for _, models in table):
        raise Inconsistent
    if not any(holds(case.evidence, model) for _, models in table for model in models):
        raise Impossible
    return table


@lru_cache(maxsize=8)
def _all_stable_models(clauses):
    return [(weight, stable_models(rules)) for weight, rules in worlds(clauses)]


def _least(rules, assumed):
    """The least model of the reduct by a set of atoms."""
    reduct = [
        (head, {atom for atom, sign in body if sign})
        for head, body in rules
        if not any(atom in assumed for atom, sign in body if not sign)
    ]
    model = set()
    while new := {head for head, needs in reduct if head not in model and needs <= model}:
        model |= new
    return model


def _alternatives(clause):
    if not clause.chances:
        return [(1, [(clause.heads[0] if clause.heads else None, clause.body)])]
    picks = [
        (chance, [(head, clause.body)]) for head, chance in zip(clause.heads, clause.chances, strict=True)
    ]
    return [pick for pick in [*picks, (1 - sum(clause.chances), [])] if pick[0]]


def _terms(clause):
    return [term for atom in [*clause.heads, *(atom for atom, _ in clause.body)] for term in atom[1:]]


def _instance(clause, bindings):
    def bound(atom):
        return tuple(bindings.get(term, term) for term in atom)

    return Clause(
        tuple(map(bound, clause.heads)), tuple((bound(a), s) for a, s in clause.body), clause.chances
    )
