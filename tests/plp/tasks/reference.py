"""Best worlds, proofs and strategies by their definitions, for the tiny programs of `tests.oracle`."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

from hypothesis import reject

import plp
from backends.jtree.ordering import TooWide
from tests import oracle
from tests.generate import show_atom, show_goal

NONE = None  # the outcome "no head"
BACKENDS = ["auto", "sweep", "jtree", "sdd", "clingo"]  # `independence` gives no worlds, and serves in `auto`


def solve(task, text, backend, **options):
    """The task's result. The one refusal that is expected is that of a junction tree which is too wide."""
    program = plp.parse(text)
    try:
        return task(program, backend=backend, **options)
    except TooWide:
        assert backend == "jtree"
        reject()


def relevant(case):
    """The ground clauses that the queries and the evidence depend on."""
    clauses = oracle.ground(case.clauses)
    needed = {atom for literals in [*case.queries, case.evidence] for atom, _ in literals}
    while more := {a for c in clauses if needed.intersection(c.heads) for a, _ in c.body} - needed:
        needed |= more
    return [clause for clause in clauses if needed.intersection(clause.heads)]


def negates_a_certainty(case):
    """The grounder may then leave the rule out, and with it the choices that only that rule reads."""
    clauses = relevant(case)
    certain = set.intersection(*(model for _, model in worlds(clauses)))
    bodies = [*case.queries, *(clause.body for clause in clauses)]
    return any(atom in certain and not sign for body in bodies for atom, sign in body if len(body) > 1)


def chances(clause):
    return dict(enumerate(clause.chances)) | {NONE: 1 - sum(clause.chances)}


def worlds(clauses):
    """Each total choice of positive probability, as an outcome by clause number, with its model."""
    uncertain = [number for number, clause in enumerate(clauses) if clause.chances]
    options = [[o for o, chance in chances(clauses[number]).items() if chance] for number in uncertain]
    for picked in product(*options):
        outcomes = dict(zip(uncertain, picked, strict=True))
        rules = [(c.heads[o], c.body) for n, c in enumerate(clauses) if (o := outcomes.get(n, 0)) is not NONE]
        yield outcomes, oracle.well_founded(rules)[0]


def best_worlds(case):
    """The greatest probability, and the models that have it. A rule whose body fails makes no choice."""
    clauses, found = relevant(case), {}
    for outcomes, model in worlds(clauses):
        if oracle.holds(case.evidence, model):
            made = (
                chances(clauses[n])[o] for n, o in outcomes.items() if oracle.holds(clauses[n].body, model)
            )
            found.setdefault(prod(made, start=Fraction(1)), []).append(model)
    if not found:
        raise oracle.Impossible
    return max(found), [{show_atom(atom) for atom in model} for model in found[max(found)]]


def joint(case):
    """The probability of each tuple of the queries' values, together with the evidence."""
    found = Counter()
    for weight, rules in oracle.worlds(case.clauses):
        if oracle.holds(case.evidence, model := oracle.well_founded(rules)[0]):
            found[tuple(oracle.holds(query, model) for query in case.queries)] += weight
    if not found:
        raise oracle.Impossible
    return found


def values(case, world):
    return tuple(world[show_goal(query)] for query in case.queries)


def is_proof(table, picks):
    """Whether the query holds in every world that agrees with the (choice, outcome, holds) triples."""
    agreeing = [true for outcomes, true in table if all((outcomes[n] == o) == sign for n, o, sign in picks)]
    return bool(agreeing) and all(agreeing)


def proof_probabilities(table, distributions, useful):
    """Those of all minimal proofs made of the useful picks, from the greatest on.

    Denials that leave just one outcome are left out if that outcome is useful, since it says the same.
    """
    found = []
    ways = [list(_narrowings(n, chances, useful)) for n, chances in distributions.items()]
    for narrowings in product(*ways):
        picks = [pick for own, _ in narrowings for pick in own]
        smaller = combinations(picks, len(picks) - 1) if picks else ()
        if is_proof(table, picks) and not any(is_proof(table, some) for some in smaller):
            found.append(prod(chance for _, chance in narrowings))
    return sorted(found, reverse=True)


def _narrowings(choice, chances, useful):
    yield from (([(choice, o, True)], p) for o, p in chances.items() if (choice, o, True) in useful)
    deniable = [o for o in chances if (choice, o, False) in useful]
    for denied in (some for size in range(len(deniable) + 1) for some in combinations(deniable, size)):
        left = [o for o in chances if o not in denied]
        if not denied or len(left) > 1 or (left and (choice, left[0], True) not in useful):
            yield [(choice, o, False) for o in denied], sum(chances[o] for o in left)


def expected_utilities(case, decisions, utilities):
    """For each strategy that leaves the evidence a chance. `decisions` are numbers of ground clauses."""
    found = {}
    options = [range(len(heads)) if len(heads := case.clauses[n].heads) > 1 else (0, NONE) for n in decisions]
    for strategy in product(*options):
        clauses = list(case.clauses)
        for number, outcome in zip(decisions, strategy, strict=True):
            shares = tuple(Fraction(index == outcome) for index in range(len(clauses[number].heads)))
            clauses[number] = clauses[number]._replace(chances=shares)
        try:
            answers = oracle.marginals(case._replace(clauses=tuple(clauses)))
        except oracle.Impossible:
            continue
        found[strategy] = sum(worth * p for worth, (p, _) in zip(utilities, answers, strict=True))
    return found
