"""The boundary to clingo's grounder. It sees only integers, so no text of the user's ever reaches it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import clingo

Row = tuple[int, ...]
# Answers `@solve(Goal, Inputs...)` with a row of outputs for each solution.
Solve = Callable[[int, Row], Iterable[Row]]


class LeastModel:
    """The least model of a Datalog program whose negations are all on facts."""

    def __init__(self, rules: Sequence[str], solve: Solve) -> None:
        self._control = clingo.Control(["--warn=none"])
        self._control.add("base", [], "\n".join(rules))
        context = _Context(solve)
        try:
            self._control.ground([("base", [])], context=context)
        except Exception as error:
            raise (context.failure or error) from None

    def rows(self, relation: str, arity: int) -> Iterator[Row]:
        skip = len(relation) + 1
        for atom in self._control.symbolic_atoms.by_signature(relation, arity):
            # One call for the whole text is several times quicker than a call for each argument.
            yield tuple(map(int, str(atom.symbol)[skip:-1].split(","))) if arity else ()


class _Context:
    def __init__(self, solve: Solve) -> None:
        self._solve = solve
        self.failure: Exception | None = None  # clingo raises only a copy, without its attributes

    def solve(self, goal: clingo.Symbol, *inputs: clingo.Symbol) -> list[clingo.Symbol]:
        try:
            rows = list(self._solve(goal.number, tuple([symbol.number for symbol in inputs])))
        except Exception as error:
            self.failure = error
            raise RuntimeError from error
        return [clingo.Tuple_([clingo.Number(value) for value in row]) for row in rows]
