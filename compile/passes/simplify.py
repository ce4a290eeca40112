"""Make a ground program smaller without changing its well-founded or its stable models.

One pass, from the bottom up, finds the atoms that are true in every world or in none, and those that
equal a probabilistic fact. Then only what the questions depend on is kept.
"""

from collections.abc import Iterable
from dataclasses import replace

from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.structure import (
    components,
    cycles,
    has_odd_cycle,
    is_cyclic,
    is_large,
    is_stratified,
    restrict,
)

ROUNDS = 8  # within one cycle; whatever is left undecided after them is decided by the backend


def simplify(
    program: GroundProgram, *, stable: bool = False, merge: bool = False, keep_choices: bool = False
) -> GroundProgram:
    """With `stable`, odd cycles are kept even if no question reads them, since they can rule out models."""
    if is_large(program):
        return _simplify_table(program, stable, merge, keep_choices)
    if not keep_choices:
        program = _without_certain_choices(program)
    facts = _Facts(program)
    for component in components(program, _roots(program, stable)):
        if is_cyclic(program, component):
            facts.decide_cycle(component)
        else:
            facts.decide(component[0], merge)
    simple = facts.apply()
    return simple if facts.is_empty else restrict(simple, _roots(simple, stable))


def _simplify_table(program: GroundProgram, stable: bool, merge: bool, keep_choices: bool) -> GroundProgram:
    from compile.passes.simplify_table import decided, without_certain_choices

    program = replace(program, rules=program.table, choices=program.choice_table)
    program = program if keep_choices else without_certain_choices(program)
    simple = decided(restrict(program, _roots(program, stable)), merge)
    return restrict(simple, _roots(simple, stable))


def _roots(program: GroundProgram, stable: bool) -> list[int]:
    if not stable or is_stratified(program):
        return program.targets
    return program.targets + [cycle[0] for cycle in cycles(program) if has_odd_cycle(program, cycle)]


def _without_certain_choices(program: GroundProgram) -> GroundProgram:
    def settle(rule: Rule) -> Rule:
        if rule.choice is None or not (chances := program.choices[rule.choice]).has_certainty:
            return rule
        if 1 in chances.probabilities:
            return rule._replace(heads=(rule.heads[chances.probabilities.index(1)],), choice=None)
        heads = zip(rule.heads, chances.probabilities, strict=True)
        return rule._replace(heads=tuple([head if p else NO_HEAD for head, p in heads]))

    if not any(chances.has_certainty for chances in set(program.choices)):
        return program
    return replace(program, rules=[settle(rule) for rule in program.rules])


class _Facts:
    """What is known about the atoms so far."""

    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        self._values: dict[int, bool] = {}  # of literals
        self._equal: dict[int, int] = {}  # from a literal to the one that stands for it
        self._open: set[int] = set()

    @property
    def is_empty(self) -> bool:
        """Then no rule changes, so the open atoms are still exactly those that are needed."""
        return not self._values and not self._equal

    def decide(self, atom: int, merge: bool) -> None:
        bodies, has_choice = [], False
        for rule in self._program.definitions.get(atom, ()):
            if (body := self._reduce(rule.body)) is None:
                continue
            if rule.choice is None and not body:
                self._set([atom], True)
                return
            has_choice = has_choice or rule.choice is not None
            bodies.append(body)
        if not bodies:
            self._set([atom], False)
        elif merge and not has_choice and self._is_one_fact(bodies):
            self._equal[atom], self._equal[-atom] = bodies[0][0], -bodies[0][0]
        else:
            self._open.add(atom)

    def _is_one_fact(self, bodies: list[tuple[int, ...]]) -> bool:
        """Other equal atoms are left to the backends: merged here, they would hide the rows of a table."""
        if len(bodies[0]) != 1 or bodies[0][0] < 0 or any(body != bodies[0] for body in bodies):
            return False
        return all(len(rule.heads) == 1 and not rule.body for rule in self._program.definitions[bodies[0][0]])

    def decide_cycle(self, component: list[int]) -> None:
        undecided = set(component)
        for _ in range(ROUNDS):
            impossible = undecided - self._derivable(undecided, certainly=False)
            self._set(impossible, False)
            certain = self._derivable(undecided - impossible, certainly=True)
            self._set(certain, True)
            undecided -= impossible | certain
            if not impossible and not certain:
                break
        self._open |= undecided

    def _derivable(self, atoms: set[int], certainly: bool) -> set[int]:
        """The least model over these atoms, if every open condition fails, or else if every one holds."""
        waiting: dict[int, list[tuple[int, set[int]]]] = {}
        found = []
        for atom in atoms:
            for rule in self._program.definitions[atom]:
                if (body := self._reduce(rule.body)) is None:
                    continue
                missing = atoms.intersection(body)
                if certainly and (rule.choice is not None or len(missing) < len(body)):
                    continue
                found += [] if missing else [atom]
                for needed in missing:
                    waiting.setdefault(needed, []).append((atom, missing))
        for atom in found:
            for head, missing in waiting.pop(atom, ()):
                missing.discard(atom)
                found += [] if missing else [head]
        return set(found)

    def _set(self, atoms: Iterable[int], value: bool) -> None:
        for atom in atoms:
            self._values[atom], self._values[-atom] = value, not value

    def _reduce(self, body: tuple[int, ...]) -> tuple[int, ...] | None:
        """The body without its true literals, or None if it has a false one."""
        values, equal = self._values, self._equal
        if not body or (self._open.issuperset(body) and len(set(body)) == len(body)):
            return body
        kept: dict[int, None] = {}
        for literal in body:
            if literal not in values:
                kept[equal.get(literal, literal)] = None
            elif not values[literal]:
                return None
        return tuple(kept)

    def apply(self) -> GroundProgram:
        program, is_open, equal = self._program, self._open, self._equal
        rules: dict[tuple[object, ...], Rule] = {}
        for rule in program.rules:
            heads = rule.heads
            if not is_open.issuperset(heads):
                heads = tuple([head if head in is_open else NO_HEAD for head in heads])
            if any(heads) and (body := self._reduce(rule.body)) is not None:
                unchanged = heads is rule.heads and body == rule.body
                rules.setdefault(
                    (heads, body, rule.choice), rule if unchanged else Rule(heads, body, *rule[2:])
                )
        for atom in program.targets:
            if self._values.get(atom):
                rules[(atom,), (), None] = Rule((atom,), (), None, program.definitions[atom][0].location)
        return replace(
            program,
            rules=list(rules.values()),
            queries=[q._replace(atom=equal[q.atom]) if q.atom in equal else q for q in program.queries],
            evidence=[e._replace(atom=equal[e.atom]) if e.atom in equal else e for e in program.evidence],
            constraints=[
                equal.get(atom, atom) for atom in program.constraints if self._values.get(atom, True)
            ],
        )
