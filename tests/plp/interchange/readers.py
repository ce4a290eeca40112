"""What other tools make of the exported files."""

import re
from math import prod

import numpy as np
import pyagrum
import pyganak


def bif_marginals(text, folder, evidence=None):
    """pyAgrum's distribution for each variable. It reads the tables in single precision."""
    (path := folder / "network.bif").write_text(text, encoding="utf-8")
    network = pyagrum.loadBN(str(path))
    inference = pyagrum.LazyPropagation(network)
    inference.setEvidence(evidence or {})
    return {
        name: dict(zip(network.variable(name).labels(), inference.posterior(name).tolist(), strict=True))
        for name in network.names()
    }


def bif_evidence(text):
    return dict(re.findall(r"^// evidence: (\w+) = (\w+)$", text, re.MULTILINE))


def cnf_variables(text, kind="query"):
    return {name: int(number) for number, name in re.findall(rf"^c {kind} (\d+) (.*)$", text, re.MULTILINE)}


def cnf_count(text, *units):
    """Ganak's weighted count."""
    (_, _, variables, size), *rows = [line.split() for line in text.splitlines() if line[0] != "c"]
    clauses = [[int(literal) for literal in row[:-1]] for row in rows]
    assert len(clauses) == int(size)
    assert max(abs(literal) for clause in clauses for literal in clause) <= int(variables)
    counter = pyganak.WeightedCounter()
    counter.new_vars(int(variables))
    counter.add_clauses([*clauses, *([unit] for unit in units)])
    for literal, weight in re.findall(r"^c p weight (\S+) (\S+) 0$", text, re.MULTILINE):
        counter.set_lit_weight(int(literal), float(weight))
    return counter.count()


def uai_marginal(text, name, folder):
    """pyAgrum's probability that a variable is true."""
    (path := folder / "model.uai").write_text(text, encoding="utf-8")
    model = pyagrum.loadMRF(str(path))  # the posterior points into both, so they must outlive it
    inference = pyagrum.ShaferShenoyMRFInference(model)
    return inference.posterior(_number(text, name))[0]


def _number(text, name):
    return int(re.search(rf"^# (\d+) {re.escape(name)} {{", text, re.MULTILINE)[1])


def uai_weights(text, name):
    """A variable's unnormalised weights, with the file read as the format defines it."""
    words = iter(text.partition("#")[0].split())
    assert next(words) == "MARKOV"

    def counted(kind):
        return [kind(next(words)) for _ in range(int(next(words)))]

    sizes = counted(int)
    scopes = [counted(int) for _ in range(int(next(words)))]
    factors = [(np.reshape(counted(float), [sizes[v] for v in scope]), scope) for scope in scopes]
    assert next(words, None) is None
    return _eliminate(factors, sizes, _number(text, name))


def _eliminate(factors, sizes, kept):
    def neighbours(variable):
        return sorted({v for _, scope in factors if variable in scope for v in scope} - {variable})

    def contract(some, result):
        axis = {v: index for index, v in enumerate({v for _, scope in some for v in scope})}
        operands = [part for table, scope in some for part in (table, [axis[v] for v in scope])]
        return np.einsum(*operands, [axis[v] for v in result], optimize=len(some) > 20)

    left = set(range(len(sizes))) - {kept}
    while left:
        left.remove(variable := min(left, key=lambda v: prod(sizes[n] for n in neighbours(v))))
        message = (
            contract([f for f in factors if variable in f[1]], neighbours(variable)),
            neighbours(variable),
        )
        factors = [*(f for f in factors if variable not in f[1]), message]
    return prod(table for table, _ in factors)
