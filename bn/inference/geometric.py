"""Keep the focal sets that lie inside the evidence, clique by clique.

This is the geometric rule. For a focal observation of single values it is also conditioning by
composition, whose outward pass it follows. The paper makes that pass once for each observation;
collecting them all at the root first needs only one.
"""

from bn.inference.sweep import Sweep
from bn.sets import bitsets
from bn.sets.focal import FocalSets, compose
from bn.sets.frame import Frame


def inside(sweep: Sweep) -> dict[int, FocalSets]:
    """The wanted cliques' marginals of the focal sets inside the evidence. Each totals Bel(evidence)."""
    tables = [_filter(sweep, clique) for clique in range(len(sweep.tables))]
    for clique, parent in reversed(list(sweep.parents.items())):
        if tables[clique] is not sweep.tables[clique]:
            separator = sweep.separators[clique]
            tables[parent] = _absorb(tables[parent], tables[clique], sweep.tables[clique], separator)
    for clique, parent in sweep.parents.items():
        if clique in sweep.wanted:
            tables[clique] = compose(
                tables[parent].marginal(sweep.separators[clique]), tables[clique], sweep.budget
            )
    return {clique: tables[clique] for clique in sweep.wanted}


def _filter(sweep: Sweep, clique: int) -> FocalSets:
    table = sweep.tables[clique]
    for frame, values in sweep.observed.get(clique, ()):
        project = table.frame.projection(frame)
        kept = {f: mass for f, mass in table.masses.items() if bitsets.is_subset(project(f), values)}
        table = FocalSets(table.frame, kept)
    return table


def _absorb(table: FocalSets, after: FocalSets, before: FocalSets, separator: Frame) -> FocalSets:
    """Scale each focal set by the share of its separator set that a neighbour kept."""
    prior = before.marginal(separator).masses
    shares = {key: mass / prior[key] for key, mass in after.marginal(separator).masses.items()}
    project = table.frame.projection(separator)
    keyed = ((focal, mass, project(focal)) for focal, mass in table.masses.items())
    return FocalSets(table.frame, {focal: mass * shares[key] for focal, mass, key in keyed if key in shares})
