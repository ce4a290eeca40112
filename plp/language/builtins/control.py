"""The built-ins that steer a proof. A condition on uncertain goals is decided in each world."""

from compile.errors import InputError
from plp.language.builtins.registry import BUILTINS, SUCCESS, Engine, Literals, Solution, Topic, Unbound
from plp.language.builtins.strings import text_of
from plp.language.grammar_rules import body_as_goal
from plp.language.terms import (
    NIL,
    NOT,
    Struct,
    Term,
    Var,
    add_arguments,
    indicator,
    is_callable,
    is_ground,
    make_list,
    operands,
    variables,
)

NONE = "$none"  # a negation whose free variables are meant to be local
REFUSE = "$refuse"  # stands for what plp cannot run, with the message for a query that reaches it
VARIADIC = range(1, 10)

CONTROL = Topic("control")
OUTPUT = Topic("output, which is not printed")
_CLOSURES = [":" + "?" * (arity - 1) for arity in VARIADIC]

CONTROL.test("true", "")(lambda: True)
CONTROL.test("fail", "")(lambda: False)
CONTROL.test("false", "")(lambda: False)
for _name in ("nl", "trace", "notrace"):
    OUTPUT.test(_name, "")(lambda: True)
for _name in ("write", "writeln", "writenl", "debugprint"):
    OUTPUT.test(_name, *("?" * arity for arity in VARIADIC))(lambda *_: True)


@CONTROL.builtin(",", "00")
def _and(_: Engine, left: Term, right: Term) -> list[Solution]:
    return [Solution(goals=[left, *operands(right, ",")])]


@CONTROL.builtin(";", "00")
def _or(_: Engine, left: Term, right: Term) -> list[Solution]:
    match left:
        case Struct(name="->", args=(test, then)):
            return [Solution(goals=[Struct("$if", (test, then, right))])]
        case Struct(name="*->", args=(test, then)):
            return [Solution(goals=[test, then]), Solution(goals=[Struct(NONE, (test,)), right])]
    return [Solution(goals=[left]), Solution(goals=[right])]


@CONTROL.builtin(NOT, "^")
@CONTROL.builtin(NONE, "^")
def _not(engine: Engine, goal: Term) -> tuple[Solution, ...]:
    truth = engine.truth(goal)
    return () if truth is True else SUCCESS if truth is False else (Solution(literals=(-truth,)),)


@CONTROL.builtin("forall", "^^")
def _forall(engine: Engine, cases: Term, test: Term) -> tuple[Solution, ...]:
    return _not(engine, Struct(",", (cases, Struct(NONE, (test,)))))


@CONTROL.builtin("*->", "00")
def _soft_if(_: Engine, test: Term, then: Term) -> list[Solution]:
    return [Solution(goals=[test, then])]


@CONTROL.builtin("once", "!")
@CONTROL.builtin("->", "!0")
@CONTROL.builtin("$if", "!00")
def _if(engine: Engine, test: Term, then: Term = "true", otherwise: Term = "fail") -> list[Solution]:
    if is_ground(test):  # the order of its proofs does not matter, so it may be on a cycle
        truth = engine.truth(test)
        if isinstance(truth, bool):
            return [Solution(goals=[then if truth else otherwise])]
        return [Solution((), (truth,), [then]), Solution((), (-truth,), [otherwise])]
    unknowns = make_list(variables(test))
    solutions = []
    none_yet: Literals = ()
    for values, literals in engine.solutions(unknowns, test, "first"):
        solutions.append(Solution([(unknowns, values)], none_yet + literals, [then]))
        if not literals:
            return solutions
        none_yet = engine.any_of([(*none_yet, -literals[0])])
    return [*solutions, Solution((), none_yet, [otherwise])]


@CONTROL.builtin("call", *_CLOSURES)
@CONTROL.builtin("call_nc", *_CLOSURES)
def _call(_: Engine, closure: Term, *extra: Term) -> list[Solution]:
    return [Solution(goals=[_completed(closure, *extra)])]


@CONTROL.builtin("try_call", *_CLOSURES)
def _try_call(engine: Engine, closure: Term, *extra: Term) -> list[Solution]:
    """A goal fails if it names an undefined predicate, or is a built-in that rejects its arguments."""
    goal = _completed(closure, *extra)
    if _is_rejected(engine, goal):
        return [Solution(goals=[Struct("$ground", (goal,)), "fail"])]  # the test notes any unbound variable
    pending = [goal]
    while pending:
        part = pending.pop()
        if type(part) is Struct and indicator(part) in ((",", 2), (";", 2), (NOT, 1)):
            pending += part.args
        elif type(part) is not Var and not engine.is_defined(indicator(part)):
            return []
    return [Solution(goals=[goal])]


def _is_rejected(engine: Engine, goal: Term) -> bool:
    builtin = BUILTINS.get(indicator(goal))
    if builtin is None or builtin.calls_goals or builtin.library or engine.is_own(builtin.predicate):
        return False
    try:
        engine.truth(goal)
    except InputError:
        return True
    return False


def _completed(closure: Term, *extra: Term) -> Term:
    """What is no goal stays as it is, and is refused when it is called."""
    return add_arguments(closure, extra) if extra and is_callable(closure) else closure


@CONTROL.builtin("possible", "^")
def _possible(engine: Engine, goal: Term) -> list[Solution]:
    """Each answer that grounding finds, as if it were certain."""
    return [Solution([(goal, found.term)]) for found in engine.solutions(goal, goal, "answers")]


@CONTROL.builtin("phrase", "@?", "@??")
def _phrase(_: Engine, body: Term, words: Term, rest: Term = NIL) -> list[Solution]:
    if type(body) is Var:
        raise Unbound(0)
    return [Solution(goals=[body_as_goal(body, words, rest)])]


@CONTROL.test(REFUSE, "+")
def _refuse(message: Term) -> bool:
    raise InputError(text_of(message))


@CONTROL.test("error", *("?" * arity for arity in VARIADIC))
def _error(*parts: Term) -> bool:
    raise InputError(f"the program reports an error: {''.join(map(text_of, parts))}")
