"""The ways to ground a program, all of which must give the same answers."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from plp.grounding import grounder
from plp.grounding.database import Database
from plp.grounding.options import Technique

RESOLVER = Technique(0)
ROUTES = {
    "all": Technique.ALL,
    "resolver": RESOLVER,
    "as written": Technique.ALL & ~Technique.REWRITINGS,
    **{f"no {technique.name.lower()}": Technique.ALL & ~technique for technique in Technique},
}


@contextmanager
def grounding_by(techniques):
    """Let every task use only these techniques."""

    def database(program, options):
        return Database(program, replace(options, techniques=options.techniques & techniques))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grounder, "Database", database)
        yield
