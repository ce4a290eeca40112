"""The ways to split a request into smaller ones. Their results then go through `pieces`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backends.model import Offer, Request
from backends.protocol import Unsuitable
from compile.passes.parts import Part, Splitter
from compile.program.structure import is_stratified

BUNDLES = 16
SAMPLED_QUERIES = 4
BATCH_RULES = 500_000
WORTH_SPLITTING = 0.8  # the share of the rules that a part may keep


class Share(NamedTuple):
    """A part of a request."""

    part: Part
    request: Request
    weighs_evidence: bool


def independent_parts(request: Request) -> list[Share]:
    parts = Splitter(request.program, request.observable).independent(BUNDLES)
    if not parts:
        raise Unsuitable("the program is connected")
    # Evidence whose own probability is imprecise widens the bounds even of what is independent of it.
    is_credal = request.settings.semantics == "credal"
    if is_credal and any(part.program.evidence and not is_stratified(part.program) for part in parts):
        raise Unsuitable("the evidence has bounds of its own")
    return [_share(request, part, True) for part in parts]


def covered_and_rest(request: Request, offer: Offer) -> tuple[Part, Share]:
    """The whole, for the queries that an offer covers, and the part that the others need."""
    program, covered = request.program, np.asarray(offer.covers, int)
    rest = Splitter(program, request.observable).needed_by(
        np.setdiff1d(np.arange(len(program.queries)), covered)
    )
    if len(rest.program.rules) > WORTH_SPLITTING * len(program.rules):
        raise Unsuitable(f"it answers only {len(covered):,} of {len(program.queries):,} queries")
    observed, choices = np.arange(len(request.observable)), np.arange(len(program.choices))
    return Part(program, list(request.observable), covered, observed, choices), _share(request, rest, True)


class QueriesApart:
    """Each query on a copy of just what it needs. `sample` has a few of them, to estimate the cost from."""

    def __init__(self, request: Request) -> None:
        self._request, count = request, len(request.program.queries)
        if count < 2 or request.worlds or request.settings.semantics == "credal":
            raise Unsuitable("the queries cannot be taken apart")
        self._splitter = Splitter(request.program, request.observable)
        some = np.unique(np.linspace(0, count - 1, SAMPLED_QUERIES).astype(int))
        self.sample, self.sampled_share = (
            _share(request, self._splitter.apart(some), False),
            len(some) / count,
        )
        self._rules_each = len(self.sample.part.program.rules) / len(some)
        if self._rules_each > WORTH_SPLITTING * len(request.program.rules):
            raise Unsuitable("each query needs most of the program")

    def shares(self) -> Iterator[Share]:
        request, queries = self._request, np.arange(len(self._request.program.queries))
        if request.program.evidence or request.observable:
            yield _share(request, self._splitter.needed_by(queries[:0]), True)
        step = max(int(BATCH_RULES / (self._rules_each + 1)), 1)
        for start in range(0, len(queries), step):
            yield _share(request, self._splitter.apart(queries[start : start + step]), False)


def _share(request: Request, part: Part, weighs_evidence: bool) -> Share:
    return Share(part, replace(request, program=part.program, observable=part.observable), weighs_evidence)
