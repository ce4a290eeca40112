import doctest
import re

from hypothesis import given
from hypothesis import strategies as st

from plp.language.networks import names
from plp.language.networks.names import KEYWORDS, decode, encode
from tests.generate import seeded

PIECES = ["a", "B", "_", "__", "(", ")", ",", "0", "1", "28", "Atom_", "table", "é", "'", "d800", "ffffff"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def test_examples():
    assert doctest.testmod(names) == (0, 2)


@seeded(300)
@given(TEXTS)
def test_a_name_is_an_identifier_and_leads_back(text):
    name = encode(text)
    assert re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)
    assert name not in KEYWORDS
    assert decode(name) == text


@seeded(300)
@given(TEXTS)
def test_any_other_name_leads_nowhere(name):
    atom = decode(name)
    assert atom is None or encode(atom) == name
