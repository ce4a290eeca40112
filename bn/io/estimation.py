"""Estimate families from data: each record is a focal set, and a missing cell is the whole frame."""

from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from pathlib import Path

from bn.errors import BeliefError
from bn.graphs.dag import Dag, topological_order
from bn.inference.factors import Expansion
from bn.io.records import MISSING, Cell, Records, read_records
from bn.models.families import Family, Rows
from bn.models.network import BeliefNetwork
from bn.sets.frame import Variables, declare
from bn.sets.limits import DEFAULT_LIMIT, Budget
from bn.sets.masses import MassLike, read_number
from bn.sets.subset import SetLike
from compile.files import FilePath


def estimate(
    path: FilePath,
    dag: Dag,
    variables: Variables | None = None,
    *,
    missing: Collection[str] = MISSING,
    caution: MassLike | None = None,
    expansion: Expansion = "ballooning",
) -> BeliefNetwork:
    """The network with this DAG whose families are the relative frequencies in a CSV file.

    A cell is a value, a set such as `a|b`, or one of `missing`. `variables` lists the values of some
    or all nodes; the others take those that appear. Under sets of parents that the network reaches but no
    record shows, a node is vacuous, and `network.decompose().uncovered` reports their mass.

    With `caution`, the families are rows of the imprecise Dirichlet model, with this `expansion`. Each row
    counts so many further records that could have any value. Walley suggests 1 or 2.
    """
    unseen = None if caution is None else read_number(caution, "the caution")
    if unseen is not None and unseen <= 0:
        raise BeliefError(f"the caution must be above 0, not {caution}")
    if variables:
        declare(variables)
    names = list(dict.fromkeys([*(variables or ()), *topological_order(dag)]))
    if not names:
        raise BeliefError("the DAG has no nodes")
    records = read_records(path, names, variables or {}, missing)
    families = [
        _rows(records, name, dag.get(name, ()), unseen, expansion)
        if unseen
        else _family(records, name, dag.get(name, ()))
        for name in names
    ]
    about = f"Estimated from {len(records.columns[names[0]]):,} records of {Path(path).name}."
    return BeliefNetwork(records.variables, families, about)


def _family(records: Records, node: str, parents: Sequence[str]) -> Family:
    names = [*parents, node]
    counts = Counter(zip(*(records.columns[name] for name in names), strict=True))
    total = counts.total()

    def box(cells: Sequence[Cell]) -> SetLike:
        # Lazy, so that a family past the limits is refused before its sets are spelt out.
        return product(*(cell or records.variables[name] for name, cell in zip(names, cells, strict=True)))

    return Family(node, parents, [(box(cells), Fraction(count, total)) for cells, count in counts.items()])


def _rows(
    records: Records, node: str, parents: Sequence[str], unseen: Fraction, expansion: Expansion
) -> Rows:
    """A record whose parents are in doubt may belong to several rows, so in each it could have any value."""
    frames = [records.variables[parent] for parent in parents]
    Budget(DEFAULT_LIMIT, remedy=f"give {node} fewer parents").check(prod(map(len, frames)))
    rows: dict[tuple[str, ...], dict[Cell, Fraction]] = {given: {None: unseen} for given in product(*frames)}
    counts = Counter(zip(*(records.columns[name] for name in [*parents, node]), strict=True))
    for (*cells, value), count in counts.items():
        possible = list(product(*(cell or frame for cell, frame in zip(cells, frames, strict=True))))
        for given in possible:
            seen = value if len(possible) == 1 else None
            rows[given][seen] = rows[given].get(seen, Fraction(0)) + count
    shares = {
        given: {cell or ...: n / sum(row.values()) for cell, n in row.items()} for given, row in rows.items()
    }
    return Rows(node, parents, shares, expansion)
