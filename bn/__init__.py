"""Dempster-Shafer belief networks with local computation.

After R. Jiroušek, "Belief Networks and Local Computations", with more rules of conditioning.

>>> import bn
>>> network = bn.BeliefNetwork(
...     {"Rain": ["yes", "no"], "Grass": ["wet", "dry"]},
...     [
...         bn.Family("Rain", [], {"yes": 0.2, "no": 0.5, ...: 0.3}),
...         bn.Rows("Grass", ["Rain"], {"yes": {"wet": 1}, "no": {"dry": 0.8, ...: 0.2}}),
...     ],
... )
>>> network.condition({"Grass": "wet"}, rule="dempster", exact=True)["Rain"].belief("yes")
Fraction(11, 15)
"""

from bn.assignment import BasicAssignment
from bn.bayesian import load_bif
from bn.bounds import Bounds
from bn.drawing import draw_dag, draw_tree
from bn.errors import BeliefError, BeliefWarning, LimitError
from bn.estimation import estimate
from bn.families import Family, Relation, Rows
from bn.junction import JunctionTree
from bn.model import DecomposableModel
from bn.network import BeliefNetwork
from bn.posterior import Posterior
from bn.storage import dumps, load, loads, save
from bn.subset import Subset

__all__ = [
    "BasicAssignment",
    "BeliefError",
    "BeliefNetwork",
    "BeliefWarning",
    "Bounds",
    "DecomposableModel",
    "Family",
    "JunctionTree",
    "LimitError",
    "Posterior",
    "Relation",
    "Rows",
    "Subset",
    "draw_dag",
    "draw_tree",
    "dumps",
    "estimate",
    "load",
    "load_bif",
    "loads",
    "save",
]
