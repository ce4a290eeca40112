"""Every way to an answer, so that tests can force each one on programs that are too small to need it."""

from contextlib import contextmanager

import pytest

from backends import registry
from backends.planner import planning
from backends.planner.planning import APART, PARTS
from backends.race import race
from backends.sdd import backend as sdd
from backends.sdd.orders import WALKS

VTREES = [sdd.DECOMPOSED, *(f"a BDD, {walk.name}" for walk in WALKS)]
# These go through the planner, in which that way has a head start and the others are there to fall back on.
FAVOURED = [f"auto, {name} first" for name in (*registry.EXACT, PARTS, APART)]


@contextmanager
def forced(way):
    """Gives the name of the backend to ask for."""
    with pytest.MonkeyPatch.context() as patch:
        if way in VTREES:
            patch.setattr(sdd, "race", lambda ways, *rest: race([w for w in ways if w.name == way], *rest))
        elif way in FAVOURED:

            def staggered(ways, *rest):
                return race(
                    [w._replace(start=0 if way == f"auto, {w.name} first" else 5) for w in ways], *rest
                )

            patch.setattr(planning, "race", staggered)
        yield "sdd" if way in VTREES else way.split(",")[0]
