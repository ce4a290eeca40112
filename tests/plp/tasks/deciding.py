"""What the tests of `plp.decide` share."""

import plp


def decide(text, **options):
    return plp.decide(plp.parse(text), **options)
