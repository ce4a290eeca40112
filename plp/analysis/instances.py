"""Ground programs in which the cycles of the written rules survive.

The grounder evaluates away whatever is certain, and with it cycles that the rules do have. So each certain
clause of a recursive predicate gets one more goal, which is uncertain. An instance is then left out only if
it can never apply: a positive goal has no derivation, or a negated goal is certain without any recursion.
"""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction

from compile.program.ground import Distribution
from plp.language.program import Clause, Program
from plp.language.terms import Indicator, Real, indicator, split_sign

_MAYBE = "$maybe"


def with_uncertain(program: Program, recursive: Collection[Indicator]) -> Program:
    def weakened(clause: Clause) -> Clause:
        is_recursive = any(indicator(split_sign(head)[0]) in recursive for head in clause.heads)
        return replace(clause, body=(*clause.body, _MAYBE)) if is_recursive and not clause.labels else clause

    coin = Clause(
        (_MAYBE,), (), program.clauses[0].location, (), (Real(0.5),), Distribution([Fraction(1, 2)])
    )
    return replace(program, clauses=(*map(weakened, program.clauses), coin))
