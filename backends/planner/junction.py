"""The junction tree's offer, for one-off queries."""

from backends.jtree.backend import JunctionTree
from backends.model import Model, Offer, Request
from backends.protocol import Unsuitable
from compile.monitor import Monitor


def offer(request: Request, monitor: Monitor) -> Offer:
    if request.varying or request.worlds or request.observable:
        raise Unsuitable("jtree answers only one-off queries")
    tree = JunctionTree(request.program, request.settings, monitor)
    reason = f"a junction tree of width {tree.width} costs {tree.cost:.2g} entries"
    if not tree.fits:
        raise Unsuitable(reason)

    def build() -> Model:
        raise Unsuitable("jtree answers only one-off queries")

    return Offer(tree.cost * 3e-9, reason, build, lambda: tree.solve(max(tree.cost, 1e9), monitor))
