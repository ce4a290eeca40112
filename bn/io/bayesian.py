"""A Bayesian network as a belief network, trusted in full or at a discount."""

from bn.errors import located
from bn.inference.factors import Expansion
from bn.models.families import Rows
from bn.models.network import BeliefNetwork
from bn.sets.masses import MassLike, read_share
from compile.files import FilePath


def load_bif(path: FilePath, *, discount: MassLike = 0, expansion: Expansion = "ballooning") -> BeliefNetwork:
    """Read a BIF file as rows. Shafer's discounting moves a share of each row's mass to the whole frame."""
    from bn.io.bif import read_bif  # lark is slow to import

    with located("the discount rate"):
        rate = read_share(discount, "it")
    nodes = read_bif(path).nodes.values()
    families = []
    for node in nodes:
        rows = {
            given: {**{state: (1 - rate) * p for state, p in zip(node.states, row, strict=True)}, ...: rate}
            for given, row in node.rows.items()
        }
        families.append(Rows(node.name, node.parents, rows, expansion))
    with located(str(path)):
        return BeliefNetwork({node.name: node.states for node in nodes}, families)
