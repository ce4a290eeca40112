"""Random acyclic programs with two variables a rule."""

from random import Random

CONSTANTS = ["a", "b", 7]
CHANCES = ["0.3", "0.5", "2/3", "0.9"] * 4 + ["0", "1"]


class Writer:
    """With `bound`, each body starts with goals that bind its variables, so it needs no --herbrand."""

    def __init__(self, seed, bound):
        self.random, self.bound = Random(seed), bound
        self.constants = CONSTANTS[: self.random.randint(1, 3)]
        self.predicates = [("f", 0), ("u", 1), ("v", 1), ("r", 2), ("r", 2), ("s", 2)]

    def program(self):
        random = self.random
        clauses = [f"{self.chance()}::{atom}." for atom in ("f", "u(X)", "r(X,Y)", "s(X,Y)")]
        clauses += [random.choice(["0.4::v(X).", "0.2::v(X); 0.5::u(X).", "0.6::v(a).", "v(a). 0.5::v(a)."])]
        clauses += [f"thing({constant})." for constant in self.constants]
        clauses += [f"{self.label()}{self.atom([], self.predicates)}." for _ in range(random.randint(0, 1))]
        for number in range(random.randint(1, 4)):
            predicate = f"p{number}", random.choice([0, 1, 1, 1, 2])
            clauses += [self.rule(predicate) for _ in range(random.choice([1, 1, 2]))]
            self.predicates += [predicate] * 3
        queries = [self.atom([], self.predicates[-1:]), f"({self.goal([])}, {self.goal([])})"]
        queries += [self.atom(["X", "Y"], self.predicates[-6:])] * (random.random() < 0.3)
        evidence = [self.literal([]) for _ in range(random.choice([0, 0, 1, 2]))]
        clauses += [f"query({goal})." for goal in queries] + [f"evidence({goal})." for goal in evidence]
        return "\n".join(clauses)

    def rule(self, predicate):
        random, variables = self.random, self.random.choice([["X"], ["X", "Y"], ["X", "Y"], ["X", "Y"]])
        head = self.atom(variables, [predicate])
        body = [f"thing({variable})" for variable in variables if self.bound]
        body += [self.goal(variables) for _ in range(random.randint(1, 3))]
        kind = random.random()
        if kind < 0.1:
            head = f"0.3::{head}; 0.6::{self.atom(variables, [predicate])}"
        elif kind < 0.15:
            return f"0.7::{head} :- {', '.join(body[:2])}. 0.4::\\+{head} :- {', '.join(body)}."
        else:
            head = self.label() + head
        return f"{head} :- {', '.join(body)}."

    def goal(self, variables):
        kind = self.random.random()
        if kind < 0.07:
            return f"({self.literal(variables)} ; {self.literal(variables)})"
        if kind < 0.12:
            return f"\\+ ({self.literal(variables)}, {self.literal(variables)})"
        if kind < 0.2 and variables:
            operator = self.random.choice(["=", "\\=", "\\=", "\\=="])
            return f"{variables[0]} {operator} {self.term(variables[-1:])}"
        if kind < 0.25 and variables:
            return f"\\+ r({variables[0]},_)"
        return self.literal(variables)

    def literal(self, variables):
        return "\\+ " * (self.random.random() < 0.3) + self.atom(variables, self.predicates)

    def atom(self, variables, predicates):
        name, arity = self.random.choice(predicates)
        terms = [self.term(variables) for _ in range(arity)]
        if arity == len(variables) == 2 and self.random.random() < 0.7:
            terms = self.random.sample(variables, 2)
        return f"{name}({','.join(terms)})" if arity else name

    def term(self, variables):
        return str(
            self.random.choice(variables if variables and self.random.random() < 0.9 else self.constants)
        )

    def chance(self):
        return self.random.choice(CHANCES)

    def label(self):
        return f"{self.chance()}::" if self.random.random() < 0.3 else ""
