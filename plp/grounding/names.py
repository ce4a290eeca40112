"""The names of a ground program's atoms, printed only when they are asked for."""

from collections.abc import Callable, Iterator, Mapping

from plp.grounding.auxiliary import is_auxiliary
from plp.language.printing import show, show_argument
from plp.language.tables.facts import Row
from plp.language.terms import Indicator, Term, compound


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

    def _writer(self, name: str, arity: int) -> Callable[[Row], str]:
        if not arity or show(compound(name, [0] * arity)) != f"{name}({','.join('0' * arity)})":
            return lambda args: show(compound(name, args))  # an operator, or a name in quotes
        text = self._arguments.__getitem__
        return lambda args: f"{name}({','.join(map(text, args))})"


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
