"""Unification, substitution and the standard order of terms."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

from plp.language.terms import Indicator, Real, String, Struct, Term, Var, is_ground, subterms, variables

Bindings: TypeAlias = dict[Var, Term]  # a value may hold variables that are bound in turn


def walk(term: Term, bindings: Bindings) -> Term:
    while type(term) is Var and term in bindings:
        term = bindings[term]
    return term


def unify(left: Term, right: Term, bindings: Bindings) -> bool:
    """Extend the bindings in place so that both terms are equal. After a failure, discard them."""
    if type(left) is Var and left not in bindings and is_ground(right):
        bindings[left] = right
        return True
    return _unify([(left, right)], bindings)


def unify_all(lefts: Sequence[Term], rights: Sequence[Term], bindings: Bindings) -> bool:
    """As `unify`, for each term on the left and its partner. Two variables become the one on the right."""
    return _unify(list(zip(lefts, rights, strict=True)), bindings)


def _unify(pairs: list[tuple[Term, Term]], bindings: Bindings) -> bool:
    while pairs:
        left, right = pairs.pop()
        while type(left) is Var and left in bindings:
            left = bindings[left]
        while type(right) is Var and right in bindings:
            right = bindings[right]
        if left is right:
            continue
        if type(right) is Var and type(left) is not Var:
            left, right = right, left
        if type(left) is Var:
            if type(right) is Struct and not right.ground and _occurs(left, right, bindings):
                return False
            bindings[left] = right
        elif type(left) is Struct and type(right) is Struct and not (left.ground and right.ground):
            if left.name != right.name or len(left.args) != len(right.args):
                return False
            pairs += zip(left.args, right.args, strict=True)
        elif left != right:
            return False
    return True


def _occurs(variable: Var, term: Term, bindings: Bindings) -> bool:
    pending = [term]
    while pending:
        part = walk(pending.pop(), bindings)
        if part is variable:
            return True
        if type(part) is Struct and not part.ground:
            pending += part.args
    return False


def substitute(term: Term, bindings: Bindings) -> Term:
    """The term with its bound variables replaced. Ground parts are shared, not copied."""
    while type(term) is Var and term in bindings:
        term = bindings[term]
    if type(term) is not Struct or term.ground:
        return term
    unfinished: list[tuple[Struct, list[Term]]] = []
    args: list[Term] = []
    while True:
        for arg in term.args[len(args) :] if args else term.args:
            while type(arg) is Var and arg in bindings:
                arg = bindings[arg]
            if type(arg) is Struct and not arg.ground:
                unfinished.append((term, args))
                term, args = arg, []
                break
            args.append(arg)
        else:
            built = Struct(term.name, tuple(args))
            if not unfinished:
                return built
            term, args = unfinished.pop()
            args.append(built)


def rename(term: Term) -> Term:
    """A copy with fresh variables of the same names."""
    return term if is_ground(term) else substitute(term, {v: Var(v.name) for v in variables(term)})


@cache
def _placeholder(_number: int) -> Var:
    return Var("_")


def variant_key(term: Term) -> Term:
    """A term that is equal for two terms just when they differ only in the names of their variables.

    Its variables are the same few objects each time, and no clause has them.
    """
    if type(term) is not Struct:
        return _placeholder(0) if type(term) is Var else term
    if term.ground:
        return term
    seen: Bindings = {}
    args = []
    for arg in term.args:
        if type(arg) is Var:
            arg = seen.setdefault(arg, _placeholder(len(seen)))
        elif type(arg) is Struct and not arg.ground:
            return _numbered(term)
        args.append(arg)
    return Struct(term.name, tuple(args))


def _numbered(term: Term) -> Term:
    """The term may hold placeholders already, so a variable's replacement is never looked up in turn."""
    seen: Bindings = {}
    built: list[Term] = []
    pending: list[Term | Indicator] = [term]
    while pending:
        part = pending.pop()
        if isinstance(part, tuple):
            built[-part[1] :] = [Struct(part[0], tuple(built[-part[1] :]))]
        elif type(part) is Struct and not part.ground:
            pending += [(part.name, len(part.args)), *part.args[::-1]]
        else:
            built.append(seen.setdefault(part, _placeholder(len(seen))) if type(part) is Var else part)
    return built[0]


def standard_order() -> Callable[[Term], list[tuple[object, ...]]]:
    """A sort key: variables, then numbers, strings, and the rest by arity, name and arguments."""
    ages: dict[Var, int] = {}

    def rank(part: Term) -> tuple[object, ...]:
        match part:
            case Var():
                return 0, ages.setdefault(part, len(ages))
            case Real():
                return 1, part.value, 0
            case int():
                return 1, part, 1
            case String():
                return 2, part.text
            case str():
                return 3, 0, part
            case Struct():
                return 3, len(part.args), part.name

    return lambda term: [rank(part) for part in subterms(term)]
