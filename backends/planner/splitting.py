"""The ways to split a request into smaller ones. Their results then go through `pieces`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backends.model import Request
from backends.protocol import Unsuitable
from compile.passes.parts import Part, Splitter
from compile.program.ragged import Ints

BUNDLES = 16
SAMPLED_QUERIES = 4
FIRST_BATCH_RULES, BATCH_RULES = 10_000, 500_000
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
    return [_share(request, part, True) for part in parts]


def covered_and_rest(request: Request, covered: Ints) -> tuple[Share, Share]:
    """The whole, for the queries that a method has covered, and the part that the others need."""
    program = request.program
    others = np.setdiff1d(np.arange(len(program.queries)), covered)
    observed, choices = np.arange(len(request.observable)), np.arange(len(program.choices))
    whole = Part(program, list(request.observable), covered, observed, choices)
    return _share(request, whole, False), _share(
        request, Splitter(program, request.observable).needed_by(others), True
    )


def queries_apart(request: Request) -> Iterator[Share]:
    """Batches of queries, each query on a copy of just what it needs. The first is a small, even sample."""
    program, count = request.program, len(request.program.queries)
    if count < 2 or request.sampled or request.maximised:
        raise Unsuitable("the queries cannot be taken apart")
    splitter, queries = Splitter(program, request.observable), np.arange(count)
    few = queries[:: -(-count // SAMPLED_QUERIES)]
    rules_each = 1 + len(splitter.apart(few).program.rules) / len(few)
    if rules_each > WORTH_SPLITTING * len(program.rules):
        raise Unsuitable("each query needs most of the program")
    if program.evidence or request.observable:
        yield _share(request, splitter.needed_by(queries[:0]), True)
    first = queries[:: max(int(count * rules_each / FIRST_BATCH_RULES), 1)]
    yield _share(request, splitter.apart(first), False)
    others, step = np.delete(queries, first), max(int(BATCH_RULES / rules_each), 1)
    for start in range(0, len(others), step):
        yield _share(request, splitter.apart(others[start : start + step]), False)


def _share(request: Request, part: Part, weighs_evidence: bool) -> Share:
    return Share(part, replace(request, program=part.program, observable=part.observable), weighs_evidence)
