"""ProbLog's operators, and how a flat run of operands and operators becomes a term."""

from typing import NamedTuple

from plp.language.terms import NOT, Real, Struct, Term


class Operator(NamedTuple):
    name: str
    priority: int
    kind: str  # as in Prolog: f is the operator, and y an operand that may have the same priority

    @property
    def left(self) -> int:
        return self.priority - (self.kind[0] == "x")

    @property
    def right(self) -> int:
        return self.priority - (self.kind[-1] == "x")


def _table(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    return {name: Operator(name, priority, kind) for priority, kind, names in rows for name in names.split()}


INFIX = _table(
    (1200, "xfx", ":- -->"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ", &"),
    (1000, "xfx", ":: ~"),
    (700, "xfx", r"= \= == \== =@= \=@= =.. is =:= =\= < > =< >= @< @> @=< @>= ~= as"),
    (700, "yfx", "=>"),
    (600, "xfy", ":"),
    (500, "yfx", r"+ - /\ \/ xor # ><"),
    (400, "yfx", "* / // << >> mod rem div rdiv"),
    (400, "xfy", "^"),
    (200, "xfx", "**"),
)
INFIX |= {"<-": INFIX[":-"], "←": INFIX[":-"], "|": INFIX[";"]}

PREFIX = _table(
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous table"),
    (900, "fy", NOT),
    (200, "fy", "- + \\"),
)
PREFIX |= {"not": PREFIX[NOT], "<-": PREFIX[":-"], "←": PREFIX[":-"]}


class OperatorStack:
    """The shunting-yard algorithm: operators wait until their right operand is complete."""

    def __init__(self) -> None:
        self._operands: list[Term] = []
        self._waiting: list[Operator] = []

    def operand(self, term: Term) -> None:
        self._operands.append(term)

    def prefix(self, operator: Operator) -> None:
        self._waiting.append(operator)

    def infix(self, operator: Operator) -> bool:
        """Accept an infix operator, unless only brackets could say how it groups."""
        while self._waiting and self._waiting[-1].priority <= operator.left:
            if self._waiting[-1].name == "^" and operator.priority == self._waiting[-1].priority:
                return False  # ProbLog reads 2^3*2 as 2^(3*2), and every other Prolog as (2^3)*2
            self._reduce()
        clash = bool(self._waiting) and self._waiting[-1].right < operator.priority
        self._waiting.append(operator)
        return not clash

    def finish(self) -> Term:
        while self._waiting:
            self._reduce()
        return self._operands[0]

    def _reduce(self) -> None:
        operator, right = self._waiting.pop(), self._operands.pop()
        if len(operator.kind) == 3:
            self.operand(Struct(operator.name, (self._operands.pop(), right)))
        elif operator.name == "-" and type(right) is int:
            self.operand(-right)
        elif operator.name == "-" and type(right) is Real:
            self.operand(Real(-right.value, f"-{right.digits}".removeprefix("--")))
        else:
            self.operand(Struct(operator.name, (right,)))
