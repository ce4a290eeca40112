"""Networks in the formats other than BIF: UAI, and those that pyAgrum reads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from bn.errors import BeliefError, BeliefLimitError, located
from bn.graphs.dag import topological_order
from bn.io.bif import MAX_ROWS, BayesianNetwork, Node, report_doubts
from bn.io.bif_rows import States, TableRows
from bn.sets.masses import read_mass
from compile.errors import InputError
from compile.files import read_text
from plp.runtime.packages import install_command

_OTHER_NODES = re.compile(rb"<(deterministic|noisymax|noisyadder|equation|decision|utility|mau) id=")
_BOOLEAN = ("true", "false")


@dataclass(frozen=True)
class MarkovNetwork(BayesianNetwork):
    """Each variable is uniform. Each factor is a node that is observed, and is as likely as its weight."""

    factors: tuple[str, ...]


def read_uai(path: Path) -> BayesianNetwork:
    """The variables are v0, v1 and so on. Tables that are no conditional distributions are factors."""
    words = _Words(path)
    if (kind := words.take(1, "its kind")[0].upper()) not in ("BAYES", "MARKOV"):
        raise BeliefError(f"{path} is no UAI network, which starts with BAYES or MARKOV")
    sizes = words.counts(words.count("the number of variables"), "the number of a variable's states")
    if not sizes or not 0 < min(sizes) <= max(sizes) <= MAX_ROWS:
        raise BeliefError(f"{path} needs a variable, and each needs from 1 to {MAX_ROWS:,} states")
    states = {f"v{number}": tuple(map(str, range(size))) for number, size in enumerate(sizes)}
    scopes = [
        tuple(f"v{number}" for number in words.counts(words.count("the size of a scope"), "a variable"))
        for _ in range(words.count("the number of tables"))
    ]
    tables = []
    for number, scope in enumerate(scopes := _slowest_first(scopes, kind, words.text)):
        if len(states.keys() & scope) < len(scope):
            raise BeliefError(f"{path}: the scope of table {number} repeats a variable, or has one too large")
        size, stated = prod(len(states[name]) for name in scope), words.count("the size of a table")
        if stated != size:
            raise BeliefError(f"{path}: table {number} has {stated:,} entries, and its scope needs {size:,}")
        tables.append((scope, words.take(size, f"the entries of table {number}")))
    words.require_end()
    if kind == "BAYES" and sorted(scope[-1] for scope in scopes if scope) == sorted(states) and all(scopes):
        with suppress(BeliefError):
            return _bayesian(path, states, tables)
    with located(str(path)):
        return _markov(states, tables)


def _slowest_first(scopes: list[tuple[str, ...]], kind: str, text: str) -> list[tuple[str, ...]]:
    """So the format lists them. pyAgrum does not, and its files are known by their comments."""
    if kind == "MARKOV" and " # nbr Factors" in text:
        return [tuple(sorted(scope, key=lambda name: -int(name[1:]))) for scope in scopes]
    if kind == "BAYES" and len(re.findall(r"^\d+(?: \d+)+   # \S", text, re.MULTILINE)) == len(scopes):
        return [scope[-2::-1] + scope[-1:] for scope in scopes]
    return scopes


def read_uai_evidence(path: Path) -> str:
    """The observations as clauses. They follow their number, which may follow the number of samples."""
    words = _Words(path)
    numbers = words.counts(words.left, "a whole number")
    if len(numbers) % 2 == 0 and numbers[:1] == [1]:
        del numbers[0]
    if numbers and len(numbers) != 1 + 2 * numbers[0]:
        raise BeliefError(f"{path} is not one list of observations: their number, and a pair for each")
    return "".join(
        f"evidence(v{v}({state})).\n" for v, state in zip(numbers[1::2], numbers[2::2], strict=True)
    )


def read_with_pyagrum(path: Path, form: str) -> BayesianNetwork:
    """`form` is NET, XMLBIF, XDSL or DSL."""
    try:
        import pyagrum
    except ImportError:
        cause = f"{path} is a network in the {form} format, which plp reads through pyAgrum"
        raise InputError(f"{cause}\nInstall plp's extra pyagrum: {install_command('pyagrum')}") from None
    import numpy as np

    try:
        if other := _OTHER_NODES.search(path.read_bytes()):  # pyAgrum would leave them out, and say nothing
            raise InputError(
                f"{path} has a node of the kind {other[1].decode()}, and pyAgrum reads only tables"
            )
        network: Any = pyagrum.BayesNet()  # type: ignore[no-untyped-call, unused-ignore]
        complaints = getattr(network, f"load{form.replace('XMLBIF', 'BIFXML')}")(str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except pyagrum.GumException as error:
        complaints = error.errorContent() or error.errorType()
    if complaints or not network.size():
        cause = " ".join((complaints or "it has no variable").split()).removeprefix("[pyAgrum] ")
        raise InputError(f"pyAgrum cannot read {path} as a network in the {form} format: {cause}")
    states, tables = {}, []
    for node in sorted(network.nodes()):
        variable, table = network.variable(node), network.cpt(node)
        states[variable.name()] = tuple(variable.labels())
        # pyAgrum holds these two formats in 32 bits, where the shortest digits are those that were written.
        values = table.toarray().ravel().astype(np.float32 if form in ("NET", "DSL") else float)
        tables.append((table.names[::-1], list(map(str, values))))
    return _bayesian(path, states, tables)


_Table = tuple[Sequence[str], Sequence[str]]  # a scope, and its entries with the last variable fastest


def _bayesian(path: Path, states: Mapping[str, States], tables: Sequence[_Table]) -> BayesianNetwork:
    """The last variable of a scope is the child."""
    nodes, doubts = {}, []
    for (*parents, name), entries in tables:
        frames, width = [states[parent] for parent in parents], len(states[name])
        rows = TableRows(frames, width)
        with located(place := f"{path}: {name}"):
            for number, given in enumerate(product(*frames)):
                rows.add(given, entries[number * width : (number + 1) * width])
        nodes[name] = Node(name, states[name], tuple(parents), rows.complete())
        doubts += [f"{place}: {doubt}" for doubt in rows.doubts]
    topological_order({name: node.parents for name, node in nodes.items()})
    report_doubts(doubts, str(path))
    return BayesianNetwork(path.stem, {name: nodes[name] for name in states})


def _markov(states: Mapping[str, States], tables: Sequence[_Table]) -> MarkovNetwork:
    nodes = {
        name: Node(name, values, (), {(): (Fraction(1, len(values)),) * len(values)})
        for name, values in states.items()
    }
    for number, (scope, entries) in enumerate(tables):
        if len(entries) > MAX_ROWS:
            raise BeliefLimitError(
                f"table {number} has {len(entries):,} entries, and the limit is {MAX_ROWS:,}"
            )
        weights = list(map(read_mass, entries))
        # A power of ten brings the largest to 1 or just below it, and keeps every weight's digits.
        exponent = Decimal(entries[weights.index(largest := max(weights))]).adjusted()
        scale = Fraction(10) ** (exponent + (largest > Fraction(10) ** exponent))
        rows = ((share := weight / scale, 1 - share) for weight in weights)
        given, name = product(*(states[variable] for variable in scope)), f"factor{number}"
        nodes[name] = Node(name, _BOOLEAN, tuple(scope), dict(zip(given, rows, strict=True)))
    return MarkovNetwork("", nodes, tuple(name for name in nodes if name not in states))


class _Words:
    """The words of a UAI file, whose line breaks mean nothing."""

    def __init__(self, path: Path) -> None:
        self._path, self.text = path, read_text(path)
        words = re.sub("#.*", "", self.text).split()
        self.left = len(words)
        self._words: Iterator[str] = iter(words)

    def take(self, count: int, what: str) -> list[str]:
        if count > self.left:
            raise BeliefError(f"{self._path} ends before {what}")
        self.left -= count
        return list(islice(self._words, count))

    def counts(self, count: int, what: str) -> list[int]:
        words = self.take(count, what)
        if stray := next((word for word in words if not re.fullmatch("[0-9]{1,18}", word)), None):
            raise BeliefError(f"{self._path} has {stray[:30]!r} where {what} belongs")
        return list(map(int, words))

    def count(self, what: str) -> int:
        return self.counts(1, what)[0]

    def require_end(self) -> None:
        if self.left:
            raise BeliefError(f"{self._path} goes on after its last table, with {next(self._words)[:30]!r}")
