"""`findall/3`, by plain depth-first search: only that gives Prolog's order and its duplicates."""

from collections.abc import Callable, Iterator
from itertools import count

from compile.errors import InputError
from plp.grounding.auxiliary import NONE
from plp.grounding.topdown.steps import Goals, Site, Steps, push
from plp.language.printing import show_indicator
from plp.language.terms import NOT, Term, Var, arguments, indicator, make_list
from plp.language.unification import Bindings, rename, substitute, unify, walk

STEPS_PER_GROWTH = 20
MAX_NESTING = 50

# Whether a goal has a solution, or None if that is uncertain.
Decide = Callable[[Term, Site], bool | None]
_Alternatives = Iterator[tuple[Bindings, Goals]]


def findall(goal: Term, site: Site, steps: Steps, decide: Decide, nesting: int = 0) -> list[Bindings]:
    """The solution of a `findall` goal, if it has one."""
    if nesting > MAX_NESTING:
        raise InputError(f"findall is nested more than {MAX_NESTING} deep", site.location.at("findall"))
    template, inner, result = arguments(goal)
    search = _Search(steps, decide, site, nesting)
    found = [rename(substitute(template, bindings)) for bindings in search.proofs(inner)]
    solution: Bindings = {}
    return [solution] if unify(result, make_list(found), solution) else []


class _Search:
    def __init__(self, steps: Steps, decide: Decide, site: Site, nesting: int) -> None:
        self._steps = steps
        self._decide = decide
        self._site = site
        self._nesting = nesting
        self._bindings: Bindings = {}  # in order of binding, so it is its own trail

    def proofs(self, goal: Term) -> Iterator[Bindings]:
        bindings, limit = self._bindings, self._steps.growth.limit
        choices: list[tuple[int, _Alternatives]] = [(0, iter([({}, push([goal], self._site, None))]))]
        for step in count():
            if not choices:
                return
            if step > STEPS_PER_GROWTH * limit or len(choices) > limit:
                raise self._steps.growth.exceeded(
                    f"findall keeps finding proofs of {show_indicator(indicator(goal))}, as on a cycle",
                    self._site.location.at("findall"),
                )
            mark, alternatives = choices[-1]
            while len(bindings) > mark:
                bindings.popitem()
            if (alternative := next(alternatives, None)) is None:
                choices.pop()
                continue
            bindings.update(alternative[0])
            if alternative[1] is None:
                yield bindings
            else:
                choices.append((len(bindings), self._alternatives(alternative[1])))

    def _alternatives(self, goals: Goals) -> _Alternatives:
        assert goals
        (written, site, rest), steps, bindings = goals, self._steps, self._bindings
        if (branches := steps.expand(written, site, bindings)) is not None:
            return (({}, push(branch, site, rest)) for branch in branches)
        goal = substitute(written, bindings)
        predicate = indicator(goal)
        if predicate in ((NOT, 1), (NONE, 1)):
            steps.check_negation(walk(written, bindings), site, bindings)
            if (holds := self._decide(arguments(goal)[0], site)) is None:
                raise self._uncertain(f"the negation at {site.location}")
            solutions: list[Bindings] = [] if holds else [{}]
        elif predicate == ("findall", 3):
            solutions = findall(goal, site, steps, self._decide, self._nesting + 1)
        elif steps.is_primitive(predicate):
            solutions = steps.solve(written, goal, goals, bindings)
        else:
            return self._resolve(goal, site, rest)
        return ((solution, rest) for solution in solutions)

    def _resolve(self, goal: Term, site: Site, rest: Goals) -> _Alternatives:
        for _, clause, _, head in self._steps.definition(indicator(goal), site).candidates(goal):
            fresh: Bindings = {variable: Var(variable.name) for variable in clause.variables}
            solution: Bindings = {}
            if unify(substitute(head, fresh), goal, solution):
                if clause.labels:
                    raise self._uncertain(f"the clause at {clause.location}")
                body = [substitute(inner, fresh) for inner in clause.body]
                yield solution, push(body, site.enter(head, clause.location), rest)

    def _uncertain(self, cause: str) -> InputError:
        message = f"findall over an uncertain goal is not supported: it reaches {cause}"
        return InputError(message, self._site.location.at("findall"))
