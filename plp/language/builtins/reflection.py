"""The built-ins that ask about the program itself: for its clauses, and for its probabilities."""

from compile.errors import InputError
from plp.language.arithmetic import to_term
from plp.language.builtins.registry import Engine, Solution, Topic, Unbound, items_at
from plp.language.builtins.strings import text_of
from plp.language.printing import show
from plp.language.terms import NIL, Real, Term, Var, indicator, is_callable, variables
from plp.language.unification import rename, substitute, unify

CLAUSE_VARIABLE = "V_"  # how ProbLog names the variables of a clause that is looked up
REFLECTION = Topic("the program itself")
_SEMIRINGS = ("prob", "logprob")  # both give the probability itself


@REFLECTION.builtin("clause", "??", "???")
def _clause(engine: Engine, head: Term, body: Term, *label: Term) -> list[Solution]:
    if type(head) is not Var and not is_callable(head):
        raise InputError(f"{show(head)} cannot head a clause")
    solutions = []
    for found, goal, probability in engine.clauses(None if type(head) is Var else indicator(head)):
        parts = [found, goal, Real(1.0) if probability is None else probability]
        fresh = {old: Var(f"{CLAUSE_VARIABLE}{n}") for n, old in enumerate(variables(*parts))}
        copies = [substitute(part, dict(fresh)) for part in parts]
        if unify(head, copies[0], {}):
            solutions.append(Solution(list(zip((head, body, *label), copies, strict=False))))
    return solutions


@REFLECTION.builtin("subquery", "^?", "^?@", "^?@++")
def _subquery(
    engine: Engine, goal: Term, probability: Term, evidence: Term = NIL, *method: Term
) -> list[Solution]:
    """The last two arguments name a semiring, and a compiler, which does not change the result."""
    if type(goal) is Var:
        raise Unbound(0)
    if method and text_of(method[0]) not in _SEMIRINGS:
        raise InputError(f'the semiring {show(method[0])} is not supported: use "prob" or "logprob"')
    return [
        Solution([(goal, rename(instance)), (probability, to_term(value))])
        for instance, value in engine.probabilities(goal, items_at(2, evidence))
    ]
