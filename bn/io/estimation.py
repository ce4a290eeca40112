"""Estimate families from data: each record is a focal set, and a missing cell is the whole frame."""

from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path

from bn.errors import BeliefError
from bn.graphs.dag import Dag, topological_order
from bn.io.records import MISSING, Cell, Records, read_records
from bn.models.families import Family
from bn.models.network import BeliefNetwork
from bn.sets.frame import Variables, declare
from bn.sets.subset import SetLike
from compile.files import FilePath


def estimate(
    path: FilePath, dag: Dag, variables: Variables | None = None, *, missing: Collection[str] = MISSING
) -> BeliefNetwork:
    """The network with this DAG whose families are the relative frequencies in a CSV file.

    A cell is a value, a set such as `a|b`, or one of `missing`. `variables` lists the values of some
    or all nodes; the others take those that appear. Sets of parents that the network reaches but no
    record shows fall to case [b], and `network.decompose().case_b` reports their mass.
    """
    if variables:
        declare(variables)
    names = list(dict.fromkeys([*(variables or ()), *topological_order(dag)]))
    if not names:
        raise BeliefError("the DAG has no nodes")
    records = read_records(path, names, variables or {}, missing)
    families = [_family(records, name, dag.get(name, ())) for name in names]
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
