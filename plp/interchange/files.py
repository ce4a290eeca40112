"""Models in other tools' formats: BIF, UAI and weighted DIMACS. Each function yields the lines of a file."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from math import prod
from operator import mul

from compile.errors import LimitError
from compile.graphical.chain import ChainGraph, Factor, Prior
from compile.graphical.cnf import WeightedCnf
from compile.graphical.completion import LoopFormula
from compile.graphical.decimals import decimal
from compile.graphical.network import BayesianNetwork, Row
from compile.graphical.theory import Condition, Variable
from plp.language.networks.names import encode

MAX_BIF_ROWS = 10_000_000  # in all tables together
MAX_TABLE = 2**20  # entries in one UAI table
MAX_TABLES = 2**24  # in all together


def bif(network: BayesianNetwork, evidence: Sequence[Condition]) -> Iterator[str]:
    if (rows := sum(map(network.row_count, network.order))) > MAX_BIF_ROWS:
        raise LimitError(f"the network's tables have {rows:,} rows, and the limit is {MAX_BIF_ROWS:,}")
    variables = network.variables
    names = [variable.name if variable.is_auxiliary else encode(variable.name) for variable in variables]
    yield "network program {\n}"
    yield from (f"// evidence: {names[node]} = {variables[node].states[state]}" for node, state in evidence)
    for node in network.order:
        name, states, _, choice = variables[node]
        if choice or name != names[node]:
            yield f"// {choice or name}"
        yield f"variable {names[node]} {{\n  type discrete [ {len(states)} ] {{ {', '.join(states)} }};\n}}"
    numbers = cache(_numbers)
    for node in network.order:
        parents = network.parents(node)
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        yield f"probability ( {names[node]}{given} ) {{"
        for states, row in zip(
            product(*(variables[p].states for p in parents)), network.rows(node), strict=True
        ):
            yield f"  ({', '.join(states)}) {numbers(row)};" if parents else f"  table {numbers(row)};"
        yield "}"


def _numbers(row: Row) -> str:
    return ", ".join(map(decimal, row))


def uai(graph: ChainGraph, evidence: Sequence[Condition]) -> Iterator[str]:
    """A Markov network. Each observation is one more factor, which is 1 for the observed state."""
    factors = [*graph.factors, *(_indicator(graph, seen) for seen in evidence)]
    _check_sizes(graph, factors)
    # The format has a scope's last variable change fastest. pyAgrum takes the lowest numbered, and only
    # one factor for a scope. With descending scopes, each given once, it reads what the others do.
    by_scope: dict[tuple[int, ...], list[Factor]] = {}
    for factor in factors:
        by_scope.setdefault(tuple(reversed(factor.scope)), []).append(factor)
    yield f"MARKOV\n{len(graph.variables)}"
    yield " ".join(str(len(variable.states)) for variable in graph.variables)
    yield str(len(by_scope))
    yield from (" ".join(map(str, [len(scope), *scope])) for scope in by_scope)
    text = cache(lambda value: repr(value).removesuffix(".0"))
    for group in by_scope.values():
        entries = reduce(mul, map(graph.table, group)).transpose().ravel().tolist()
        yield f"\n{len(entries)}\n{' '.join(map(text, entries))}"
    # The format has no names. They come last, where a reader that knows no comments has already stopped.
    yield ""
    yield from (f"# {number} {_legend(variable)}" for number, variable in enumerate(graph.variables))


def _indicator(graph: ChainGraph, seen: Condition) -> Prior:
    states = range(len(graph.variables[seen.variable].states))
    return Prior(seen.variable, [Fraction(state == seen.state) for state in states])


def _check_sizes(graph: ChainGraph, factors: Sequence[Factor]) -> None:
    advice = "'plp export --to cnf' has no tables, and '--to bif' splits those of an acyclic program."
    sizes = [prod(graph.shape(factor)) for factor in factors]
    for factor, size in zip(factors, sizes, strict=True):
        if size > MAX_TABLE:
            kind = "a loop formula for" if isinstance(factor, LoopFormula) else "the definition of"
            variable = factor.loop[0] if isinstance(factor, LoopFormula) else factor[0]
            raise LimitError(
                f"{kind} {graph.variables[variable].name} has {len(factor.scope):,} variables, "
                f"so its table passes the limit of {MAX_TABLE:,} entries\n{advice}"
            )
    if sum(sizes) > MAX_TABLES:
        raise LimitError(f"the tables have {sum(sizes):,} entries, and the limit is {MAX_TABLES:,}\n{advice}")


def _legend(variable: Variable) -> str:
    note = f" for {variable.choice}" if variable.choice else ""
    return f"{variable.name} {{{', '.join(variable.states)}}}{note}"


def dimacs(cnf: WeightedCnf) -> Iterator[str]:
    """The format of the model counting competition, from 2021 on."""
    yield f"c t wmc\np cnf {cnf.variable_count} {len(cnf.clauses)}"
    yield "c The weighted count is P(evidence), or 1 if there is no evidence."
    yield "c With a query's variable as one more clause, it is P(query and evidence)."
    yield from (f"c query {variable} {name}" for name, variable in cnf.queries.items())
    yield from (f"c undefined {variable} {name}" for name, variable in cnf.undefined.items())
    for variable, weight in cnf.weights.items():
        yield f"c p weight {variable} {decimal(weight)} 0\nc p weight -{variable} {decimal(1 - weight)} 0"
    yield from (f"{' '.join(map(str, clause))} 0" for clause in cnf.clauses)
