"""Likelihoods by listing every world of a small propositional program, with nothing of plp's."""

import itertools
import math
from typing import NamedTuple


class Clause(NamedTuple):
    heads: list[str]
    body: list[str]  # a literal is an atom, or "\\+" and an atom
    fixed: list[float] | None  # None if the heads are to be learned


def random_program(random, size=5):
    """Atoms come in pairs. A pair may form a positive cycle, and negates only earlier pairs."""
    atoms = [f"a{index}" for index in range(size)]
    clauses = []
    for index in [*range(size), *random.sample(range(size), 2)]:
        lower, level = atoms[: index // 2 * 2], atoms[index // 2 * 2 :][:2]
        options = [*lower, *(f"\\+{atom}" for atom in lower), *(level if len(clauses) >= size else ())]
        body = random.sample(options, min(len(options), random.randint(0, 2)))
        heads = level if random.random() < 0.25 else [atoms[index]]
        fixed = [random.choice([0.3, 1 / len(heads)])] * len(heads) if random.random() < 0.3 else None
        clauses.append(Clause(heads, body, fixed))
    return atoms, clauses


def text(clauses):
    lines = []
    for heads, body, fixed in clauses:
        labelled = "; ".join(f"{label}::{head}" for label, head in zip(fixed or ["t(_)"] * 2, heads))  # noqa: B905
        lines.append(f"{labelled} :- {', '.join(body)}." if body else f"{labelled}.")
    return "\n".join(lines)


def worlds(clauses):
    """Each total choice, as the index of a head or one past the last, with its true atoms."""
    for outcomes in itertools.product(*(range(len(clause.heads) + 1) for clause in clauses)):
        rules = [(c.heads[k], c.body) for c, k in zip(clauses, outcomes, strict=True) if k < len(c.heads)]
        true = set()
        for head, body in (
            rule for level in range(5) for _ in range(2) for rule in rules if int(rule[0][1:]) // 2 == level
        ):
            if all(x[2:] not in true if x.startswith("\\+") else x in true for x in body):
                true.add(head)
        yield outcomes, true


def distributions(clauses, learned):
    """For each clause, the probabilities of its outcomes. `learned` has those of the learnable heads."""
    values = iter(learned)
    rows = [clause.fixed or [next(values) for _ in clause.heads] for clause in clauses]
    return [[*row, max(0, 1 - sum(row))] for row in rows]


def weighted(all_worlds, rows):
    return [
        (math.prod(row[k] for row, k in zip(rows, picks, strict=True)), true) for picks, true in all_worlds
    ]


def log_likelihood(weighted_worlds, examples):
    chances = [
        sum(
            p
            for p, true in weighted_worlds
            if all((atom in true) == value for atom, value in example.items())
        )
        for example in examples
    ]
    return sum(map(math.log, chances)) if all(chances) else -math.inf
