"""Read a Bayesian network in the Bayesian Interchange Format.

>>> network = parse_bif('''
...     variable Rain { type discrete [ 2 ] { yes, no }; }
...     probability ( Rain ) { table 0.2, 0.8; }''')
>>> network.nodes["Rain"].rows[()]
(Fraction(1, 5), Fraction(4, 5))
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from types import MappingProxyType

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from bn.errors import BeliefError, BeliefLimitError, as_belief_error, listing, located, unknown, warn
from bn.graphs.dag import topological_order
from bn.io.bif_rows import Row, States, TableRows
from compile.files import FilePath, read_text

__all__ = ["BayesianNetwork", "Node", "parse_bif", "read_bif"]

# One `default` entry can stand for any number of rows.
MAX_ROWS = 1_000_000
MAX_WARNINGS = 3

# Commas are white space in BIF. A run of numbers is one token, and so are a row's states if they are
# plain, since the time for a large table goes by its tokens. A state may be an interval, such as (0, 10].
GRAMMAR = r"""
start: (network | variable | probability)*
network: "network" NAME* "{" _PROPERTY* "}"
variable: "variable" NAME "{" _PROPERTY* "type" "discrete" "[" COUNT "]" "{" states "}" ";" _PROPERTY* "}"
probability: "probability" "(" NAME "|"? names ")" "{" (row | table | default | _PROPERTY)* "}"
row: (GIVEN | OPEN states ")") numbers ";"
table: TABLE numbers ";"
default: DEFAULT numbers ";"
names: NAME*
states: (NAME | INTERVAL)*
numbers: NUMBERS+

OPEN: "("
GIVEN.2: /\([^;|(){}"\/\[\]]*\)/
INTERVAL.2: /[\w']*+[(\[\]][^|(){}"\[\]\n]++[)\]\[][\w'%]*+(?=[\s,)}])/
TABLE: "table"
DEFAULT: "default"
COUNT: /\d{1,9}/
NAME: /"[^"\n]+"|(?:[^\s,;|(){}"\/]|\/(?![\/*]))+/
NUMBERS: /[-+.\d][-+.\deE,\s]*/
_PROPERTY: /property\b(?:"[^"]*"|[^";])*;/
%ignore /[\s,]+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


@dataclass(frozen=True)
class Node:
    """A variable and its table.

    `rows` maps every combination of the parents' states, the last parent changing fastest, to one
    probability for each of `states`. Each row sums to exactly 1.
    """

    name: str
    states: States
    parents: tuple[str, ...]
    rows: Mapping[States, Row]


@dataclass(frozen=True)
class BayesianNetwork:
    """The nodes by name, in the order of their declarations. The graph has no cycle."""

    name: str
    nodes: Mapping[str, Node]


def read_bif(path: FilePath) -> BayesianNetwork:
    """Read a BIF file. A `BeliefError` gives the file and line of any fault."""
    with as_belief_error():
        text = read_text(path, normalise=False)
    return parse_bif(text, str(path))


def parse_bif(text: str, source: str = "<bif>") -> BayesianNetwork:
    """Read BIF text. `source` names it in errors."""
    tree = _syntax_tree(text, source)
    declarations = _blocks(tree, "variable", source)
    tables = _blocks(tree, "probability", source)
    if not declarations:
        raise BeliefError(f"{source}:1: no variable is declared")
    states = {}
    for name, block in declarations.items():
        with located(_place(source, block, name)):
            states[name] = _states(block)
            if name not in tables:
                raise BeliefError("it has no probability block")
    doubts: list[str] = []
    nodes = {name: _node(name, block, states, source, doubts) for name, block in tables.items()}
    with located(source):
        topological_order({name: node.parents for name, node in nodes.items()})
    report_doubts(doubts, source)
    title = " ".join(word for block in _parts(tree, "network") for word in _words(block))
    return BayesianNetwork(title, MappingProxyType({name: nodes[name] for name in states}))


def report_doubts(doubts: Sequence[str], source: str) -> None:
    for doubt in doubts[:MAX_WARNINGS]:
        warn(doubt)
    if more := len(doubts[MAX_WARNINGS:]):
        warn(f"{source}: the like holds of {more:,} more rows")


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr")


def _syntax_tree(text: str, source: str) -> Tree[Token]:
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        raise BeliefError(f"{source}:{error.line}: unexpected {error.char!r}") from None
    except UnexpectedToken as error:
        found = "end of file" if error.token.type == "$END" else repr(error.token[:30])
        expected = listing(
            sorted(map(_describe, set(error.accepts or error.expected) - {"GIVEN", "INTERVAL"}))
        )
        raise BeliefError(f"{source}:{error.line}: unexpected {found}; expected {expected}") from None


def _describe(terminal: str) -> str:
    if terminal == "$END":
        return "the end of the file"
    pattern = _parser().get_terminal(terminal).pattern
    return repr(pattern.value) if pattern.type == "str" else terminal.strip("_").lower()


def _parts(tree: Tree[Token], *kinds: str) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data in kinds]


def _words(tree: Tree[Token]) -> States:
    return tuple(child.strip('"') for child in tree.children if isinstance(child, Token))


def _names(tree: Tree[Token]) -> States:
    return _words(_parts(tree, "names", "states")[0])


def _place(source: str, tree: Tree[Token], name: str) -> str:
    first = tree.children[0]
    assert isinstance(first, Token)
    return f"{source}:{first.line}: {name}"


def _blocks(tree: Tree[Token], kind: str, source: str) -> dict[str, Tree[Token]]:
    blocks = {}
    for block in _parts(tree, kind):
        name = _words(block)[0]
        if name in blocks:
            raise BeliefError(f"{_place(source, block, name)}: a second {kind} block")
        blocks[name] = block
    return blocks


def _states(block: Tree[Token]) -> States:
    count, states = int(_words(block)[1]), _names(block)
    if not states or count != len(states):
        raise BeliefError(f"{count} states are declared and {len(states)} listed")
    if len(set(states)) < count:
        raise BeliefError("a state is listed twice")
    return states


def _node(
    name: str, block: Tree[Token], states: Mapping[str, States], source: str, doubts: list[str]
) -> Node:
    parents = _names(block)
    with located(_place(source, block, name)):
        _check_family(name, parents, states)
    frames = [states[parent] for parent in parents]
    rows = TableRows(frames, len(states[name]))
    for entry in _parts(block, "row", "table", "default"):
        with located(place := _place(source, entry, name)):
            for given, numbers in _entries(entry, frames):
                rows.add(given, numbers)
        while rows.doubts:
            doubts.append(f"{place}: {rows.doubts.pop(0)}")
    with located(_place(source, block, name)):
        return Node(name, states[name], parents, rows.complete())


def _check_family(name: str, parents: States, states: Mapping[str, States]) -> None:
    for variable in (name, *parents):
        if variable not in states:
            raise unknown("variable", variable, states)
    if len(set(parents)) < len(parents):
        raise BeliefError("a parent is listed twice")
    if (count := prod(len(states[parent]) for parent in parents)) > MAX_ROWS:
        raise BeliefLimitError(f"its table has {count:,} rows, and the limit is {MAX_ROWS:,}")


def _entries(entry: Tree[Token], frames: Sequence[States]) -> list[tuple[States | None, list[str]]]:
    numbers = " ".join(_words(_parts(entry, "numbers")[0])).replace(",", " ").split()
    if entry.data == "default":
        return [(None, numbers)]
    if entry.data == "row":
        return [(_row_states(entry), numbers)]
    count = prod(map(len, frames))
    if len(numbers) % count:
        raise BeliefError(f"{len(numbers)} probabilities do not fill {count} rows")
    # In a `table` the node's own state changes slowest.
    return [(given, numbers[start::count]) for start, given in enumerate(product(*frames))]


def _row_states(row: Tree[Token]) -> States:
    opening = _words(row)[0]
    return _names(row) if opening == "(" else tuple(opening[1:-1].replace(",", " ").split())
