"""Formulas with two variables, x and y, whose atoms are independent coins or quantified formulas."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

from backends.lifted.two_variable.diagrams import FALSE, TRUE, Diagrams, Formula

X, Y = 0, 1


@dataclass(frozen=True, eq=False)
class Coin:
    """An independent coin for each tuple of its arguments."""

    chance: Fraction


@dataclass(frozen=True, eq=False)
class Listed:
    """An independent coin for each of some constants. It is false of all others."""

    chances: Mapping[Hashable, Fraction]

    @cached_property
    def is_certain(self) -> bool:
        return all(chance in (0, 1) for chance in self.chances.values())

    def of(self, constant: Hashable) -> Fraction:
        return self.chances.get(constant, Fraction(0))


@dataclass(frozen=True)
class Same:
    """x and y are one element."""


@dataclass(frozen=True)
class Some:
    """With one argument, which stands for x: some y satisfies the body. With none: some x does."""

    body: Formula


@dataclass(frozen=True)
class At:
    """This constant, as x, satisfies the body. It has no argument."""

    constant: Hashable
    body: Formula


Symbol: TypeAlias = Coin | Listed | Same | Some | At


class Atom(NamedTuple):
    symbol: Symbol
    arguments: tuple[int, ...]


class Logic(Diagrams):
    """Decision diagrams whose variables are atoms. The domain is never empty."""

    def __init__(self, budget: float) -> None:
        super().__init__(budget)
        self.atoms: list[Atom] = []
        self._variables: dict[Atom, int] = {}
        self._names: dict[Hashable, Listed] = {}

    def number(self, symbol: Symbol, *arguments: int) -> int:
        """The variable of the diagrams that stands for this atom."""
        atom = Atom(symbol, arguments)
        if atom not in self._variables:
            self._variables[atom] = len(self.atoms)
            self.atoms.append(atom)
        return self._variables[atom]

    def atom(self, symbol: Symbol, *arguments: int) -> Formula:
        match symbol:
            case Coin(chance) if chance in (0, 1):
                return TRUE if chance else FALSE
            case Same():
                return TRUE if arguments[0] == arguments[1] else self.variable(self.number(symbol, X, Y))
        return self.variable(self.number(symbol, *arguments))

    def is_constant(self, variable: int, constant: Hashable) -> Formula:
        return self.atom(self._names.setdefault(constant, Listed({constant: Fraction(1)})), variable)

    def mentions(self, formula: Formula, variable: int) -> bool:
        return any(variable in self.atoms[number].arguments for number in self.support(formula))

    def rename(self, formula: Formula, x: int, y: int) -> Formula:
        """Put these variables in the place of x and y."""
        return self._rewrite(formula, lambda a: self.atom(a.symbol, *((x, y)[v] for v in a.arguments)))

    def exists(self, variable: int, formula: Formula) -> Formula:
        if not self.mentions(formula, variable):
            return formula
        if not self.mentions(formula, 1 - variable):
            return self.atom(Some(self.rename(formula, X, X)))
        return self.atom(Some(formula if variable == Y else self.rename(formula, Y, X)), 1 - variable)

    def instance(self, variable: int, constant: Hashable, formula: Formula) -> Formula:
        """The formula with a constant in the place of a variable."""

        def decide(atom: Atom) -> Formula:
            if isinstance(atom.symbol, Listed) and atom.arguments == (variable,):
                chance = atom.symbol.of(constant)
                if chance in (0, 1):
                    return TRUE if chance else FALSE
            return self.atom(atom.symbol, *atom.arguments)

        formula = self._rewrite(formula, decide)
        if not self.mentions(formula, variable):
            return formula
        if not self.mentions(formula, 1 - variable):
            return self.atom(At(constant, self.rename(formula, X, X)))
        return self.exists(variable, self.both(self.is_constant(variable, constant), formula))

    def reachable(self, formulas: Iterable[Formula]) -> set[int]:
        """The atoms of these formulas, and those of the quantified formulas within them."""
        found: set[int] = set()
        pending = list(set(formulas))
        while pending:
            fresh = self.support(pending.pop()) - found
            found |= fresh
            symbols = (self.atoms[number].symbol for number in fresh)
            pending += [symbol.body for symbol in symbols if isinstance(symbol, Some | At)]
        return found

    def assuming(self, number: int, value: Formula) -> Callable[[Formula], Formula]:
        """A function that gives an atom with no argument its value, within quantifiers too."""
        done: dict[Formula, Formula] = {}

        def replace(atom: Atom) -> Formula:
            match atom:
                case _ if atom == self.atoms[number]:
                    return value
                case Atom(At(constant, body), _) if visit(body) != body:
                    return self.instance(X, constant, visit(body))
                case Atom(Some(body), ()) if visit(body) != body:
                    return self.exists(X, visit(body))
                case Atom(Some(body), (variable,)) if visit(body) != body:
                    return self.rename(self.exists(Y, visit(body)), variable, variable)
            return self.atom(atom.symbol, *atom.arguments)

        def visit(formula: Formula) -> Formula:
            if formula not in done:
                done[formula] = self._rewrite(formula, replace)
            return done[formula]

        return visit

    def _rewrite(self, formula: Formula, replace: Callable[[Atom], Formula]) -> Formula:
        return self.substitute(formula, {n: replace(self.atoms[n]) for n in sorted(self.support(formula))})
