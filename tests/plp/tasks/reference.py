"""Best worlds, proofs and strategies by their definitions, for the tiny programs of `tests.oracle`."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

import networkx as nx

import plp
from tests import oracle
from tests.generate import STRATIFIED, cases, show_atom, show_goal

NONE = None  # the outcome "no head"
BACKENDS = ["auto", "sweep", "jtree", "sdd", "clingo"]  # `independence` gives no worlds, and serves in `auto`
MAX_TREE_CYCLE = 3  # atoms; on larger cycles a junction tree may need signed sums, which give no worlds


def solve(task, text, backend, **options):
    return task(plp.parse(text), backend=backend, **options)


def is_taken_by(backend, case):
    """Whether the backend must give this case's worlds. No refusal of such a case is excused."""
    clauses = oracle.ground(case.clauses)
    graph = nx.DiGraph((head, atom) for c in clauses for head in c.heads for atom, _ in c.body)
    sizes = map(len, nx.strongly_connected_components(graph))
    return backend != "jtree" or max(sizes, default=0) <= MAX_TREE_CYCLE


def cases_for(backend):
    return cases(*STRATIFIED).filter(lambda case: is_taken_by(backend, case))


def relevant(case):
    """The relevant rule instances. A question that is a conjunction counts as the body of one."""
    uncertain = {_predicate(head) for clause in case.clauses if clause.chances for head in clause.heads}
    for _ in case.clauses:
        readers = [c for c in case.clauses if any(_predicate(atom) in uncertain for atom, _ in c.body)]
        uncertain |= {_predicate(head) for clause in readers for head in clause.heads}
    instances = oracle.ground(case.clauses)
    certain = [(c.heads[0], c.body) for c in instances if _predicate(c.heads[0]) not in uncertain]
    true, derivable = oracle.well_founded(certain)[0], set()

    def could_hold(body):
        return all(
            (atom in derivable or not sign) if _predicate(atom) in uncertain else (atom in true) == sign
            for atom, sign in body
        )

    while more := {head for c in instances if could_hold(c.body) for head in c.heads} - derivable:
        derivable |= more
    clauses = [clause for clause in instances if could_hold(clause.body)]
    questions = [query for query in case.queries if len(query) == 1 or could_hold(query)]
    needed = {atom for literals in [*questions, case.evidence] for atom, _ in literals}
    while more := {a for c in clauses if needed.intersection(c.heads) for a, _ in c.body} - needed:
        needed |= more
    return [clause for clause in clauses if needed.intersection(clause.heads)]


def _predicate(atom):
    return atom[0], len(atom)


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


def best_worlds(case, clauses):
    """The greatest probability, and the models that have it. A rule whose body fails makes no choice."""
    found = {}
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


def minimal_proofs(table, distributions, useful):
    """The probability of each that is made of the useful picks.

    Denials that leave just one outcome are left out if that outcome is useful, since it says the same.
    """
    found = {}
    ways = [list(_narrowings(n, chances, useful)) for n, chances in distributions.items()]
    for narrowings in product(*ways):
        picks = [pick for own, _ in narrowings for pick in own]
        smaller = combinations(picks, len(picks) - 1) if picks else ()
        if is_proof(table, picks) and not any(is_proof(table, some) for some in smaller):
            found[frozenset(picks)] = prod(chance for _, chance in narrowings)
    return found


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
