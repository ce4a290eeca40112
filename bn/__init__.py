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

import sys

try:
    import compile.errors  # noqa: F401
except ImportError:
    raise ImportError(
        f"{sys.modules['compile'].__file__} hides plp's package compile\nRename it, and start Python again."
    ) from None

from bn.errors import BeliefError, BeliefWarning
from bn.errors import BeliefLimitError as LimitError
from bn.graphs.junction import JunctionTree
from bn.inference.bounds import Bounds
from bn.io.bayesian import load_bif
from bn.io.estimation import estimate
from bn.io.storage import dumps, load, loads, save
from bn.models.assignment import BasicAssignment, combine
from bn.models.decision import Decision, decide
from bn.models.families import Family, Relation, Rows
from bn.models.model import DecomposableModel
from bn.models.network import BeliefNetwork
from bn.models.posterior import Posterior, RuleComparison
from bn.sets.measures import Expectation
from bn.sets.subset import Subset
from bn.views.drawing import draw_dag, draw_tree

__all__ = [
    "BasicAssignment",
    "BeliefError",
    "BeliefNetwork",
    "BeliefWarning",
    "Bounds",
    "Decision",
    "DecomposableModel",
    "Expectation",
    "Family",
    "JunctionTree",
    "LimitError",
    "Posterior",
    "Relation",
    "Rows",
    "RuleComparison",
    "Subset",
    "combine",
    "decide",
    "draw_dag",
    "draw_tree",
    "dumps",
    "estimate",
    "load",
    "load_bif",
    "loads",
    "save",
]
