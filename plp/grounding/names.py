"""The names of a ground program's atoms, printed only when they are asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from plp.grounding.auxiliary import is_auxiliary
from plp.language.printing import show, show_argument
from plp.language.tables.facts import Row
from plp.language.terms import Indicator, Term, compound

MIN_COLUMN = 8

_NAMES = re.compile(r"(?>(?:[a-z][A-Za-z0-9_]*+,)+)")


class _Arguments(dict[Term, str]):
    def __missing__(self, term: Term) -> str:
        self[term] = text = show_argument(term)
        return text


class Printer:
    """Prints atoms as `show` does, but each distinct argument only once."""

    def __init__(self) -> None:
        self._arguments = _Arguments()
        self._writers: dict[Indicator, Callable[[Row], str]] = {}

    def of(self, predicate: Indicator) -> Callable[[Row], str]:
        """The function from the arguments of a predicate's atom to its text."""
        if predicate not in self._writers:
            self._writers[predicate] = self._writer(*predicate)
        return self._writers[predicate]

    def all(self, predicate: Indicator, rows: Sequence[Row]) -> list[str]:
        """The texts of a predicate's atoms. Many are printed a column at a time."""
        if len(rows) < MIN_COLUMN or not _is_plain(predicate):
            return list(map(self.of(predicate), rows))
        name, arity = predicate
        columns = (self._column(list(map(itemgetter(position), rows))) for position in range(arity))
        form = f"{name.replace('%', '%%')}({','.join(['%s'] * arity)})"
        return list(map(form.__mod__, zip(*columns, strict=True)))

    def _column(self, terms: list[Any]) -> Iterable[object]:
        """For each term, something that `str` turns into its text."""
        kinds = set(map(type, terms))
        if kinds == {int} and max(map(int.bit_length, terms)) < 64:
            return terms
        if (
            kinds == {str}
            and _NAMES.fullmatch(text := ",".join(terms) + ",")
            and text.count(",") == len(terms)
        ):
            return terms
        return map(self._arguments.__getitem__, terms)

    def _writer(self, name: str, arity: int) -> Callable[[Row], str]:
        if not _is_plain((name, arity)):
            return lambda args: show(compound(name, args))
        text = self._arguments.__getitem__
        return lambda args: f"{name}({','.join(map(text, args))})"


@lru_cache(maxsize=1024)
def _is_plain(predicate: Indicator) -> bool:
    """Whether its atoms have arguments, and are printed with no operator and no quotes around the name."""
    name, arity = predicate
    return arity > 0 and show(compound(name, [0] * arity)) == f"{name}({','.join('0' * arity)})"


class Names(Mapping[int, str]):
    def __init__(self, atoms: Mapping[Indicator, Mapping[Row, int]], count: int) -> None:
        self._predicates: list[Indicator | None] = [None] * (count + 1)
        self._arguments: list[Row] = [()] * (count + 1)
        self._printer = Printer()
        predicates, arguments = self._predicates, self._arguments
        for predicate, numbers in atoms.items():
            if not is_auxiliary(predicate[0]) and not predicate[0].startswith("$"):
                for args, atom in numbers.items():
                    predicates[atom] = predicate
                    arguments[atom] = args

    def __getitem__(self, atom: int) -> str:
        predicate = self._predicates[atom] if 0 < atom < len(self._predicates) else None
        if predicate is None:
            raise KeyError(atom)
        return self._printer.of(predicate)(self._arguments[atom])

    def __iter__(self) -> Iterator[int]:
        return (atom for atom, predicate in enumerate(self._predicates) if predicate)

    def __len__(self) -> int:
        return len(self._predicates) - self._predicates.count(None)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_printer": Printer()}
