"""The boundary to clingo's grounder. It sees only integers, so no text of the user's ever reaches it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import clingo

Row = tuple[int, ...]
# Answers `@solve(Goal, Inputs...)` with a row of outputs for each solution.
Solve = Callable[[int, Row], Iterable[Row]]

_ATOM = re.compile(r"(\w+)(?:\(([^)]*)\))?")


class LeastModel:
    """Some relations, given with their arities, of a Datalog program whose negations are all on facts."""

    def __init__(self, rules: Sequence[str], shown: Mapping[str, int], solve: Solve) -> None:
        control, context = clingo.Control(["--warn=none"]), _Context(solve)
        shows = [f"#show {relation}/{arity}." for relation, arity in shown.items()]
        control.add("base", [], "\n".join([*rules, "#show.", *shows]))
        try:
            control.ground([("base", [])], context=context)
        except Exception as error:
            raise (context.failure or error) from None
        with control.solve(yield_=True) as models:
            # One call for the text of the whole model is many times quicker than a call for each atom.
            text = str(clingo.Tuple_(list(next(iter(models)).symbols(shown=True))))
        self._arities = shown
        self._rows: dict[str, list[str]] = {relation: [] for relation in shown}
        for relation, row in _ATOM.findall(text):
            self._rows[relation].append(row)

    def rows(self, relation: str) -> Iterable[Row]:
        rows, arity = self._rows[relation], self._arities[relation]
        if not rows or not arity:
            return [()] * len(rows)
        return zip(*[map(int, ",".join(rows).split(","))] * arity, strict=True)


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
