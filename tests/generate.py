"""Random programs that are small enough for `tests.oracle`.

Each family is a function from a `random.Random` to clauses, and `cases` makes a strategy of some.
Set PLP_EFFORT=20 to try twenty times as many examples.
"""

import os
from fractions import Fraction
from itertools import pairwise, product

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st

from tests.oracle import Case, Clause, count_worlds, ground, well_founded

EFFORT = int(os.environ.get("PLP_EFFORT", 1))
MAX_WORLDS = 128
CONSTANTS = ["a", "b", "c"]


def seeded(examples):
    """Give a test the same examples on every run. Hypothesis cannot shrink them, but `smallest` can."""
    chosen = settings(
        max_examples=examples * EFFORT,
        derandomize=True,
        deadline=None,
        phases=[Phase.explicit, Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seed(0)(chosen(test))


def cases(*families, constraints=False, evidence=True):
    return st.randoms(use_true_random=True).map(
        lambda rng: random_case(rng, rng.choice(families), constraints, evidence)
    )


def random_case(rng, family, constraints=False, evidence=True):
    clauses = _within_reach(rng, family(rng))
    atoms = sorted({head for clause in ground(clauses) for head in clause.heads}) or [("nothing",)]
    if constraints and rng.random() < 0.4:
        clauses += _constraints(rng, atoms)
    queries = [((atom, True),) for atom in rng.sample(atoms, min(len(atoms), rng.choice([1, 2, 8])))]
    queries += [_literals(rng, atoms, rng.randint(1, 3), 0.4) for _ in range(rng.randint(0, 2))]
    observed = _evidence(rng, clauses, atoms) if evidence else ()
    return Case(tuple(clauses), tuple(dict.fromkeys(queries)), observed)


def extreme(case, rng):
    """The case with most single probabilities very near to 0 or to 1."""

    def label():
        tiny = Fraction(rng.randint(1, 9), 10 ** rng.choice([6, 12, 17, 20, 30]))
        return rng.choice([tiny, tiny, 1 - max(tiny, Fraction(1, 10**15)), Fraction(1, 2)])

    clauses = [c._replace(chances=(label(),)) if len(c.chances) == 1 else c for c in case.clauses]
    return case._replace(clauses=tuple(clauses))


def smallest(case, fails):
    """A part of a failing case that still fails, and would not without any one of its items."""
    for field in [*Case._fields, *Case._fields]:
        for index in reversed(range(len(getattr(case, field)))):
            items = getattr(case, field)
            trial = case._replace(**{field: items[:index] + items[index + 1 :]})
            if trial.queries and fails(trial):
                case = trial
    return case


def source(case):
    """The case as a program. A predicate with no clause gets one that fails, or it would be refused."""
    lines = [_show_clause(clause) for clause in case.clauses]
    goals = [*(clause.body for clause in case.clauses), *case.queries, case.evidence]
    called = {(atom[0], len(atom)) for literals in goals for atom, _ in literals}
    defined = {(head[0], len(head)) for clause in case.clauses for head in clause.heads}
    lines += [f"{show_atom((name, *'a' * (size - 1)))} :- fail." for name, size in sorted(called - defined)]
    lines += [f"evidence({show_atom(atom)},{str(sign).lower()})." for atom, sign in case.evidence]
    return "\n".join([*lines, *(f"query(({show_goal(query)}))." for query in case.queries)]) + "\n"


def show_atom(atom):
    return f"{atom[0]}({','.join(atom[1:])})" if atom[1:] else atom[0]


def show_goal(literals):
    return ",".join(("" if sign else "\\+") + show_atom(atom) for atom, sign in literals)


def acyclic(rng):
    """Each rule reads only earlier atoms. Probabilistic rules with one head make noisy-ors."""
    facts, clauses = _facts(rng)
    atoms = _atoms("p", rng.randint(2, 6))
    for index in range(len(atoms)):
        for _ in range(rng.randint(1, 3)):
            body = _literals(rng, facts + atoms[:index], rng.randint(1, 3), 0.3)
            clauses.append(_rule(rng, atoms[index], body, atoms[index:]))
    return clauses


def positive_cycles(rng):
    """Strata of loops, which are linear or not, and negate only what is below them."""
    below, clauses = _facts(rng)
    most_within = rng.choice([1, 1, 2, 3])
    for name in "pqr"[: rng.randint(1, 3)]:
        atoms = _atoms(name, rng.randint(2, 5))
        bodies = [(head, ((before, True),)) for before, head in pairwise([*atoms, atoms[0]])]
        bodies += [(rng.choice(atoms), _literals(rng, below, 1, 0.3)) for _ in range(rng.randint(1, 3))]
        bodies += [(head, _literals(rng, atoms, rng.randint(1, most_within), 0)) for head in atoms[1:]]
        for head, body in bodies:
            clauses.append(_rule(rng, head, body + _literals(rng, below, rng.randint(0, 1), 0.3), atoms))
        below = below + atoms
    return clauses


def nonlinear_cycle(rng):
    """One loop of a few atoms, with uncertain rules that read one or two of them."""
    atoms = _atoms("p", rng.randint(3, 5))
    bodies = [(head, ((before, True),)) for before, head in pairwise([*atoms, atoms[0]])]
    bodies += [(rng.choice(atoms), _literals(rng, atoms, 2, 0)) for _ in range(2)]
    bodies += [(head, ()) for head in rng.sample(atoms, 2)]
    return [_rule(rng, head, body, (), 1) for head, body in bodies]


def bayesian_network(rng):
    """A disjunction for each row of each table. At times a row is missing, or overlaps the others."""
    nodes, clauses = [], []
    for number in range(rng.randint(2, 4)):
        values = [(f"x{number}", value) for value in CONSTANTS[: rng.choice([1, 2, 2, 3])]]
        parents = rng.sample(nodes, min(len(nodes), rng.choice([1, 1, 2])))
        rows = [row for row in product(*parents) if not row or rng.random() < 0.95]
        rows += [rng.choice(rows)[1:]] if rows and rng.random() < 0.15 else []
        clauses += [_disjunction(rng, values, row) for row in rows]
        nodes.append([(value, True) for value in values] + [(values[0], False)] * (len(values) == 1))
    return clauses


def hidden_markov(rng):
    states, steps = CONSTANTS[: rng.choice([2, 2, 3])], rng.choice([1, 2, 2])
    clauses = [Clause((("next", f"t{step}", f"t{step + 1}"),)) for step in range(steps)]
    clauses.append(_disjunction(rng, [("state", "t0", state) for state in states], ()))
    for state in states:
        now = (("state", "T", state), True)
        heads = [("state", "U", other) for other in rng.sample(states, 2)]
        clauses.append(_disjunction(rng, heads, ((("next", "T", "U"), True), now)))
        clauses.append(_rule(rng, ("signal", "T"), (now,), [], 0.6))
    return clauses


def graph(rng):
    """Reachability over uncertain edges, by left, right or double recursion, and what it leaves out."""
    nodes = [*CONSTANTS, "d"][: rng.randint(3, 4)]
    edges = rng.sample(list(product(nodes, repeat=2)), rng.randint(3, 7))
    clauses = [Clause((("node", node),)) for node in nodes]
    clauses += [_rule(rng, ("edge", *edge), (), [], 0.9) for edge in edges]
    first, second = rng.choice([("edge", "path"), ("path", "edge"), ("path", "path")])
    rules = ["path X Y, edge X Y", f"path X Y, {first} X Z, {second} Z Y", "cut X, node X, -path a X"]
    rules += ["edge X Y, edge Y X"] * (rng.random() < 0.3) + ["split, cut X"]
    return clauses + [_written(rule) for rule in rules]


def relational(rng, stratified=True):
    """Rules with variables, each of which a positive goal binds before a negation reads it."""
    constants = CONSTANTS[: rng.choice([2, 2, 3]) if stratified else 2]
    arities = {"d": 1, "e": 2, "p": 1, "q": rng.choice([1, 2]) if stratified else 1, "r": rng.choice([0, 1])}
    clauses = [_rule(rng, ("d", constant), (), [], 0.5) for constant in constants]
    clauses += [_rule(rng, ("e", *rng.choices(constants, k=2)), (), [], 0.7) for _ in range(3)]

    def atom(names, terms):
        name = rng.choice(names)
        return (name, *rng.choices(terms, k=arities[name]))

    for name in "ppqqrr":
        lower, _, _ = "depqr".partition(name)
        readable, negatable = (lower + name, lower) if stratified else ("depqr", "pqr")
        goals = [atom(names, ["X", "X", "Y", "Y", "a"]) for names in [lower, readable][: rng.randint(1, 2)]]
        bound = [term for goal in goals for term in goal[1:]] or constants
        body = [(goal, True) for goal in goals] + [(atom(negatable, bound), False)] * (rng.random() < 0.5)
        clauses.append(_rule(rng, atom(name, bound), tuple(body), [atom(name, bound + constants)]))
    return clauses


def negative_cycles(rng):
    """Any rules at all: odd cycles, even ones, and positive loops inside both."""
    facts, clauses = _facts(rng)
    atoms = _atoms("p", rng.randint(2, 5))
    for head in atoms + rng.choices(atoms, k=rng.randint(0, 4)):
        body = _literals(rng, atoms, rng.randint(1, 2), 0.5) + _literals(rng, facts, rng.randint(0, 1), 0.3)
        clauses.append(_rule(rng, head, body, atoms))
    return clauses


def even_cycles(rng):
    """Two camps of atoms, which support their own and negate the other's. There is always a stable model."""
    below, clauses = _facts(rng)
    for names in ["pq", "rs"][: rng.randint(1, 2)]:
        camps = [_atoms(name, rng.randint(1, 3 if names == "pq" else 1)) for name in names]
        for own, other in (camps, camps[::-1]):
            bodies = [(head, _literals(rng, other, 1, 1)) for head in own[:2]]
            bodies += [(head, _literals(rng, own, rng.randint(1, 2), 0)) for head in own]
            bodies += [(rng.choice(own), _literals(rng, below, 1, 0.3))] * rng.randint(0, 1)
            for head, body in bodies:
                clauses.append(_rule(rng, head, body + _literals(rng, below, rng.randint(0, 1), 0.3), own))
        below = below + camps[0] + camps[1]
    return [*clauses, Clause((("top",),), _literals(rng, below, 2, 0.4))]


def game(rng):
    moves = rng.sample(list(product([*CONSTANTS, "d"], repeat=2)), rng.randint(3, 7))
    moves = [(here, there) for here, there in moves if here != there]
    moves = dict.fromkeys([*moves, ("a", "b"), ("b", "a")])
    clauses = [_rule(rng, ("move", *move), (), [], 0.7) for move in moves]
    return [*clauses, _written("wins X, move X Y, -wins Y")]


def relational_negative_cycles(rng):
    return relational(rng, stratified=False)


STRATIFIED = [acyclic, positive_cycles, bayesian_network, hidden_markov, graph, relational]
UNSTRATIFIED = [negative_cycles, even_cycles, game, relational_negative_cycles]


def _atoms(name, count):
    return [(f"{name}{number}",) for number in range(count)]


def _facts(rng):
    facts = _atoms("f", rng.randint(2, 4))
    return facts, [_rule(rng, fact, (), facts, 1) for fact in facts]


def _literals(rng, atoms, count, negated):
    return tuple((rng.choice(atoms), rng.random() >= negated) for _ in range(count))


def _rule(rng, head, body, other_heads, uncertain=0.25):
    if rng.random() >= uncertain:
        return Clause((head,), body)
    others = rng.choices(other_heads, k=rng.choice([0, 0, 0, 1, 2])) if other_heads else []
    return _disjunction(rng, [head, *others], body)


def _disjunction(rng, heads, body):
    """Some outcomes have probability 0, and most disjunctions of several heads leave no rest."""
    shares = [rng.randint(1, 9) * (rng.random() < 0.94) for _ in heads]
    rest = rng.randint(1, 9) * (rng.random() < (0.94 if len(heads) == 1 else 0.25))
    return Clause(tuple(heads), body, tuple(Fraction(share, sum(shares) + rest or 1) for share in shares))


def _evidence(rng, clauses, atoms):
    """Mostly what holds in some world. Arbitrary literals are so often impossible."""
    count = rng.choice([0, 0, 1, 1, 2, 3])
    if rng.random() < 0.25:
        return _literals(rng, atoms, count, 0.5)
    world = [(rng.choice([*c.heads, *[None] * bool(c.chances)]), c.body) for c in ground(clauses) if c.heads]
    true, _ = well_founded(world)
    return tuple((atom, atom in true) for atom in rng.choices([*atoms, *sorted(true)], k=count))


def _constraints(rng, atoms):
    """Most forbid one side of a free choice, and so leave every total choice a stable model."""
    forbidden = _literals(rng, atoms, rng.randint(1, 2), 0.4)
    if rng.random() < 0.3:
        return [Clause((), forbidden + _literals(rng, atoms, 1, 0.4))]
    free = [_written("left, -right"), _written("right, -left")]
    effect = Clause((rng.choice(atoms),), ((("left",), True),))
    return [*free, *[effect] * rng.randint(0, 1), Clause((), ((("left",), True), *forbidden))]


def _within_reach(rng, clauses):
    """Settle random choices until the oracle can list the rest."""
    while count_worlds(clauses) > MAX_WORLDS:
        index = rng.choice([index for index, clause in enumerate(clauses) if clause.chances])
        clauses[index] = Clause((rng.choice(clauses[index].heads),), clauses[index].body)
    return clauses


def _written(rule):
    """A certain rule from "head, goal, -negated goal"."""
    head, *goals = rule.split(", ")
    body = tuple((tuple(goal.lstrip("-").split()), not goal.startswith("-")) for goal in goals)
    return Clause((tuple(head.split()),), body)


def _show_clause(clause):
    labels = [f"{chance}::" for chance in clause.chances] or [""] * len(clause.heads)
    heads = "; ".join(label + show_atom(head) for label, head in zip(labels, clause.heads, strict=True))
    return f"{heads} :- {show_goal(clause.body)}.".lstrip() if clause.body else f"{heads}."
