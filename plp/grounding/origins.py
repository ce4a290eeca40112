"""What a ground program's choices and goals stand for in the user's program."""

from collections.abc import Callable, Sequence
from functools import cached_property

from compile.program.ground import GroundProgram
from plp.grounding.auxiliary import is_auxiliary, public_name
from plp.grounding.builder import Builder
from plp.grounding.database import Database
from plp.grounding.topdown.draws import Draws
from plp.language.builtins.collecting import FOLD
from plp.language.builtins.control import NONE
from plp.language.builtins.drawing import UNREAD
from plp.language.libraries import SYSTEM
from plp.language.printing import ARGUMENT, show
from plp.language.program import Clause
from plp.language.tables.facts import Row
from plp.language.terms import NOT, Struct, Term, Var, arguments, compound, indicator, make_list
from plp.language.unification import substitute

_ROLES = {"caused": "a cause", "inhibited": "an inhibitor"}


class Origins:
    """The `builder` and the `draws` that made a `program`, not yet simplified, still know its choices."""

    def __init__(self, database: Database, builder: Builder, draws: Draws, program: GroundProgram) -> None:
        self.database, self.builder, self.draws, self.program = database, builder, draws, program
        self.as_written: Callable[[str], str] = str  # undoes the rewriting of a program with distributions

    def body(self, choice: int) -> list[str]:
        """The goals of the instance of a clause that makes a choice."""
        if choice not in self._instances:
            return []
        clause, values = self._instances[choice]
        bindings = dict(zip(self.builder.variables(clause), values, strict=True))
        return list(filter(None, (self.name(substitute(goal, bindings), ARGUMENT) for goal in clause.body)))

    def draw(self, atom: int, with_list: bool = False) -> str | None:
        """The name of an atom that says which value a draw of the library picks."""
        if atom not in self._picks:
            return None
        identifier, values, position = self._picks[atom]
        identifier = arguments(identifier)[0] if indicator(identifier)[0].startswith(SYSTEM) else identifier
        source = f", item {position + 1} of {show(make_list(values))}" if with_list else ""
        return f"(a draw for {show(identifier)}: {show(values[position])}{source})"

    def name(self, goal: Term, priority: int = 1200) -> str | None:
        """A goal as the user would write it, or None if it is only a part of plp's own workings."""
        name, args = indicator(goal)[0], arguments(goal)
        if name == NOT and is_auxiliary(indicator(args[0])[0]):
            return (inner := self.name(args[0])) and NOT + inner
        if is_auxiliary(name):
            role = _ROLES.get(name[len(public_name(name)) + 1 :])
            return role and f"({role} of {show(compound(public_name(name), args))})"
        if name == FOLD:
            goal = Struct(str(args[0]), args[2:])
        elif name == NONE:
            goal = Struct(NOT, args)
        elif name.startswith(SYSTEM):
            return None
        elif args and args[-1] == UNREAD:
            goal = Struct(name, (*args[:-1], Var("_")))
        return self.as_written(show(goal, priority))

    @cached_property
    def _instances(self) -> dict[int, tuple[Clause, Row]]:
        return self.builder.instances()

    @cached_property
    def _picks(self) -> dict[int, tuple[Term, Sequence[Term], int]]:
        return self.draws.picks()
