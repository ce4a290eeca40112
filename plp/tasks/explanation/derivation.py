"""The steps from each proof's picks to the query.

Thousands of proofs share a few steps. So many are derived at once, and a set of them is the bits of a *mask*.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from backends.proofs import Assumption
from compile.program.ground import GroundProgram, Rule
from compile.program.ragged import Ragged
from compile.program.structure import components
from plp.grounding.tracing import Traced, Untraced
from plp.language.libraries import is_in_library
from plp.language.terms import NOT
from plp.tasks.precision import tidy
from plp.tasks.results import Origin, Step

T = TypeVar("T")

AT_ONCE = 4_096  # proofs, and masks that are unpacked


class _Reason(NamedTuple):
    """Why a literal holds, in the proofs of a mask."""

    mask: int
    rule: Rule | None
    premises: tuple[int, ...] = ()
    assumption: int | None = None  # of the rule's choice
    is_case: bool = False


def origin(rule: Rule | None, probability: Fraction | None, exact: bool) -> Origin:
    number = None if probability is None else tidy(probability, exact)
    if rule is None or rule.location is None or is_in_library(rule.location):
        return Origin(None, None, number)
    return Origin(rule.location.source.name, rule.location.line, number)


class Derivations:
    """Those of a traced program's queries. Equal steps are one object.

    The proofs may go by the cases of the `two_sided` choices.
    """

    def __init__(self, traced: Traced | Untraced, two_sided: Container[int], exact: bool) -> None:
        self._traced, self._two_sided, self._exact = traced, two_sided, exact
        self._queries = {query.name: query.atom for query in traced.program.queries}
        self._names = {atom: name for name, atom in self._queries.items()}
        self._atom_name, self._step = cache(self._find_name), cache(self._new_step)

    def of(
        self, query: str, assumptions: Sequence[Assumption], labels: Sequence[Sequence[str]], proofs: Ragged
    ) -> Iterator[tuple[tuple[int, ...], tuple[Step, ...]]]:
        """For each proof, its assumptions in the order in which they are used, and its steps.

        Each assumption has `labels`, for its picks.
        """
        root = self._queries[query]
        order = list(components(self._traced.program, [root]))
        for start in range(0, len(proofs), AT_ONCE):
            some = proofs.take(np.arange(start, min(start + AT_ONCE, len(proofs))))
            facts = _Consequences(self._traced.program, order, self._two_sided, assumptions, some)
            used, steps, unused = list[tuple[int, int]](), list[tuple[Step, int]](), dict(facts.masks)
            for literal, (mask, rule, premises, number, is_case) in facts.walk(root):
                if number is not None and unused[number] & mask:
                    used.append((number, unused[number] & mask))
                    unused[number] &= ~mask
                if not self._atom_name(abs(literal)) or (
                    is_case and facts.is_only_a_case(literal, rule, number)
                ):
                    continue
                # With no assumption about its choice, a step rests on a sure outcome or an impossible one.
                is_sure = rule and rule.choice is not None and not is_case and (literal > 0 or not premises)
                chance = (
                    assumptions[number].chance if number is not None else Fraction(1) if is_sure else None
                )
                named = self._named(premises, mask, facts)
                if literal < 0 and number is not None and assumptions[number].picks[0].holds:
                    named = [(tuple(labels[number]), mask)]  # the choice has picked another head
                for names, own in named:
                    if names != (self._name(literal),):  # as when the query is its own premise
                        steps.append((self._step(literal, rule, names, chance, is_case), own))
            # A proof by cases may have picks that no step shows.
            yield from zip(
                _transposed([*used, *unused.items()], len(some)), _transposed(steps, len(some)), strict=True
            )

    def _named(
        self, premises: Sequence[int], mask: int, facts: "_Consequences"
    ) -> list[tuple[tuple[str, ...], int]]:
        """The names of premises, where one that has none gives way to its own. Proofs may differ in those."""
        if all(self._atom_name(abs(premise)) for premise in premises):
            return [(tuple(map(self._name, premises)), mask)]
        shown, seen = defaultdict[str, int](int), defaultdict[int, int](int)
        pending = [(premise, mask) for premise in reversed(premises)]
        while pending:
            literal, own = pending.pop()
            if self._atom_name(abs(literal)):
                shown[self._name(literal)] |= own
            elif own := own & ~seen[literal]:
                seen[literal] |= own
                pending += reversed(
                    [(p, own & r.mask) for r in facts.reasons(literal, own) for p in r.premises]
                )
        groups: list[tuple[tuple[str, ...], int]] = [((), mask)]
        for name, own in shown.items():
            halves = (
                (((*names, name), some & own) for names, some in groups),
                ((n, s & ~own) for n, s in groups),
            )
            groups = [group for half in halves for group in half if group[1]]
        return groups

    def _find_name(self, atom: int) -> str | None:
        return self._names.get(atom) or self._traced.name(atom)

    def _name(self, literal: int) -> str:
        name = str(self._atom_name(abs(literal)))
        if literal > 0:
            return name
        is_plain = (name.partition("(")[0].isidentifier() and ")," not in name) or name[0] == "("
        return NOT + name if is_plain else f"{NOT}({name})"

    def _new_step(
        self,
        literal: int,
        rule: Rule | None,
        premises: tuple[str, ...],
        chance: Fraction | None,
        is_case: bool,
    ) -> Step:
        rules = self._traced.program.definitions.get(abs(literal), ())
        fails = literal < 0 and rule is not None and bool(rule.body or len(rules) > 1)
        bindings = self._traced.bindings(rule) if rule else {}
        place = origin(rule, chance, self._exact)
        return Step(
            self._name(literal), premises, place, fails, is_case, literal in self._traced.certain, bindings
        )


def _transposed(items: Sequence[tuple[T, int]], count: int) -> Iterator[tuple[T, ...]]:
    """For each of so many proofs, the items whose masks have it."""
    size, proofs, places = (count + 7) // 8, [np.zeros(0, int)], [np.zeros(0, int)]
    for start in range(0, len(items), AT_ONCE):
        packed = b"".join([mask.to_bytes(size, "little") for _, mask in items[start : start + AT_ONCE]])
        found = np.flatnonzero(np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(bool))
        proofs.append(found % (8 * size))
        places.append(found // (8 * size) + start)
    rows = Ragged.grouped(np.concatenate(proofs), np.concatenate(places), count)
    values: list[Any] = np.fromiter((item for item, _ in items), object, len(items))[rows.values].tolist()
    return (tuple(values[start:end]) for start, end in pairwise(rows.offsets.tolist()))


class _Consequences:
    """What follows from the picks of some proofs, rule by rule, whatever the other choices do."""

    def __init__(
        self,
        program: GroundProgram,
        order: Sequence[list[int]],
        two_sided: Container[int],
        assumptions: Sequence[Assumption],
        proofs: Ragged,
    ) -> None:
        self.masks = defaultdict[int, int](int)  # of each assumption
        for number, proof in zip(proofs.values.tolist(), proofs.owners.tolist(), strict=True):
            self.masks[number] |= 1 << proof
        self._program, self._assumptions, self._all = program, assumptions, (1 << len(proofs)) - 1
        self._said = defaultdict[int | None, list[int]](list)  # the assumptions about each choice
        for number in self.masks:
            self._said[assumptions[number].picks[0].choice].append(number)
        self._holds = defaultdict[int, int](int)  # by literal
        self._fired = defaultdict[int, list[tuple[Rule, int]]](list)  # the rules that first derive an atom
        self._touched = defaultdict[int, int](int)  # where an atom depends on a choice that is spoken of
        self._two_sided, self._by_cases = two_sided, set[int]()  # choices, and the atoms that depend on one
        self._levels = {atom: level for level, component in enumerate(order) for atom in component}
        self._outcomes = cache(self._find_outcomes)
        for component in order:
            self._settle(component)
        self._touch_needed(order)

    def walk(self, root: int) -> Iterator[tuple[int, _Reason]]:
        """The reasons for the root and for all that it rests on, each after those for its premises."""
        seen = defaultdict[int, int](int)
        pending: list[tuple[int, int | _Reason]] = [(root, self._all)]
        while pending:
            literal, item = pending.pop()
            if isinstance(item, _Reason):
                yield literal, item
            elif mask := item & ~seen[literal]:
                seen[literal] |= mask
                for reason in reversed(list(self.reasons(literal, mask))):
                    pending.append((literal, reason))
                    pending += [(premise, reason.mask) for premise in reversed(reason.premises)]

    def reasons(self, literal: int, mask: int) -> Iterator[_Reason]:
        atom = abs(literal)
        for rule, fired in self._fired.get(literal, ()):
            if own := fired & mask:
                yield from self._applied(rule, own)
        if literal < 0:
            if mask := mask & (self._holds[literal] | self._touched[atom]):
                rules = self._program.definitions.get(atom, ())
                yield from (
                    (r for rule in rules for r in self._failures(rule, atom, mask))
                    if rules
                    else [_Reason(mask, None)]
                )
        elif mask := mask & ~self._holds[atom] & self._touched[atom]:
            for rule, own in self._cases(atom, mask):
                yield from self._applied(rule, own, is_case=True)

    def is_only_a_case(self, literal: int, rule: Rule | None, assumption: int | None) -> bool:
        """Whether a rule's own choice is left open, so that its head is itself one of the cases."""
        return literal > 0 and rule is not None and assumption is None and not self._picks(rule, literal)[0]

    def _cases(self, atom: int, mask: int) -> Iterator[tuple[Rule, int]]:
        """Each rule of an atom, and where it can be one of the cases. It cannot if it needs sheer luck."""
        for rule in self._program.definitions.get(atom, ()):
            own = mask & self._picks(rule, atom)[rule.choice in self._two_sided]
            for goal in rule.body:
                own &= ~self._holds[-goal] if abs(goal) in self._by_cases else self._holds[goal]
            if own:
                yield rule, own

    def _touch_needed(self, order: Sequence[list[int]]) -> None:
        """The root holds in every case, and so do the goals of an only case. So their cases are shown too."""
        needed = defaultdict[int, int](int, {order[-1][0]: self._all})
        for atom in (atom for component in reversed(order) for atom in component):
            self._touched[atom] |= needed[atom] | needed[-atom]
            if mask := needed[atom] & ~self._holds[atom]:
                cases, once, twice = list(self._cases(atom, mask)), 0, 0
                for _, own in cases:
                    once, twice = once | own, twice | (once & own)
                for rule, own in cases:
                    for goal in rule.body:
                        needed[goal] |= own & ~twice

    def _applied(self, rule: Rule, mask: int, is_case: bool = False) -> Iterator[_Reason]:
        for number, some, _ in self._outcomes(rule.choice):
            if some & mask:
                yield _Reason(some & mask, rule, rule.body, number, is_case)

    def _failures(self, rule: Rule, atom: int, mask: int) -> Iterator[_Reason]:
        for number, some, left in self._outcomes(rule.choice):
            if some & mask and not any(rule.heads[outcome : outcome + 1] == (atom,) for outcome in left):
                yield _Reason(some & mask, rule, (), number)
                mask &= ~some
        # A goal on the atom's own cycle may fail only for want of support, so another is a better reason.
        for goal in sorted(rule.body, key=lambda goal: self._levels[abs(goal)] == self._levels[atom]):
            if own := mask & self._holds[-goal]:
                yield _Reason(own, rule, (-goal,))
                mask &= ~own
        if mask:
            yield _Reason(
                mask, rule, tuple([-goal for goal in rule.body if ~self._holds[goal] & mask]), None, True
            )

    def _find_outcomes(self, choice: int | None) -> list[tuple[int | None, int, list[int]]]:
        """Each assumption about a choice, and then none, with its mask and the outcomes that it leaves."""
        if choice is None:
            return [(None, self._all, [0])]
        chances, silent, found = (
            self._program.choices[choice],
            self._all,
            list[tuple[int | None, int, list[int]]](),
        )
        possible = [outcome for outcome, p in enumerate((*chances.probabilities, chances.rest)) if p]
        for number in self._said.get(choice, ()):
            picks, silent = self._assumptions[number].picks, silent & ~self.masks[number]
            named = [pick.outcome for pick in picks]
            left = named if picks[0].holds else [outcome for outcome in possible if outcome not in named]
            found.append((number, self.masks[number], left))
        return [*found, (None, silent, possible)]

    def _picks(self, rule: Rule, atom: int) -> tuple[int, int]:
        """Where a rule's choice must pick an atom, and where it may."""
        must = may = 0
        for _, mask, left in self._outcomes(rule.choice):
            picked = [rule.heads[outcome : outcome + 1] == (atom,) for outcome in left]
            must, may = must | mask * all(picked), may | mask * any(picked)
        return must, may

    def _settle(self, component: list[int]) -> None:
        holds, touched = self._holds, 0
        rules = [(atom, rule) for atom in component for rule in self._program.definitions.get(atom, ())]
        picks = [self._picks(rule, atom) for atom, rule in rules]
        possible = dict.fromkeys(component, 0)
        for index, mask in _least(component, rules, [may for _, may in picks], lambda goal: ~holds[-goal]):
            possible[rules[index][0]] |= mask
        for index, mask in list(_least(component, rules, [must for must, _ in picks], holds.__getitem__)):
            atom, rule = rules[index]
            holds[atom] |= mask
            self._fired[atom].append((rule, mask))
        for _, rule in rules:
            touched |= self._all & ~self._outcomes(rule.choice)[-1][1]
            for goal in rule.body:
                touched |= self._touched[abs(goal)]
        if any(
            r.choice in self._two_sided or not self._by_cases.isdisjoint(map(abs, r.body)) for _, r in rules
        ):
            self._by_cases.update(component)
        for atom in component:
            holds[-atom], self._touched[atom] = self._all & ~possible[atom], touched


def _least(
    atoms: list[int], rules: Sequence[tuple[int, Rule]], picks: Sequence[int], outside: Callable[[int], int]
) -> Iterator[tuple[int, int]]:
    """A component's least fixpoint: in turn, the index of a rule, and where it newly derives its atom."""
    derived, readers, queue = (
        dict.fromkeys(atoms, 0),
        defaultdict[int, list[int]](list),
        deque(range(len(rules))),
    )
    for index, (_, rule) in enumerate(rules):
        for goal in rule.body:
            if goal in derived:
                readers[goal].append(index)
    while queue:
        atom, rule = rules[index := queue.popleft()]
        mask = picks[index] & ~derived[atom]
        for goal in rule.body:
            mask &= derived[goal] if goal in derived else outside(goal)
        if mask:
            derived[atom] |= mask
            queue += readers.get(atom, ())
            yield index, mask
