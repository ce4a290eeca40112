"""The shared random programs, by every route of grounding, against the semantics' own definitions."""

import random

import pytest

from plp.grounding.datalog import projection
from plp.language import bulk, reader
from tests.backends.test_agreement import answered, expected
from tests.generate import STRATIFIED, UNSTRATIFIED, random_case, source
from tests.plp.grounding.routes import ROUTES, grounding_by

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", STRATIFIED + UNSTRATIFIED)
def test_every_route_gives_the_enumerated_answers(family, seed, monkeypatch):
    if seed % 2:  # the smallest facts are then tables, and the smallest bodies are rewritten
        monkeypatch.setattr(reader, "LARGE", 0)
        monkeypatch.setattr(bulk, "MIN_ROWS", 2)
        monkeypatch.setattr(projection, "FEW", 1)
    semantics = "credal" if seed % 4 > 1 else "well-founded"
    case = random_case(random.Random(seed), family, constraints=semantics == "credal")
    for route, techniques in ROUTES.items():
        with grounding_by(techniques):
            found = answered(case, "sdd", semantics, exact=True)
        assert found == expected(case, semantics), f"{route}\n{source(case)}"
