"""The race between the vtrees on which stable models are compiled.

Beside the walks of `backends.sdd.orders`, there is a tree decomposition of the rules: as a vtree for PySDD,
and laid out in a line for OxiDD. It suits constraints, which a walk meets in no useful order.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Generic, TypeAlias, TypeVar

from backends.race import Entry, race
from backends.sdd.bdd import START_SECONDS, with_bdds
from backends.sdd.manager import DECOMPOSED, Manager, forecast
from backends.sdd.orders import WALKS, Walk, heights_of, walk_order
from backends.sdd.stack import on_large_stack
from backends.stable.diagram import Models, Plan
from backends.stable.rows import in_rows
from compile.errors import LimitError
from compile.graphs.decomposition import ROOT, Decomposition, decompose
from compile.graphs.vtree import vtree
from compile.logic.coins import Coin
from compile.monitor import Monitor
from compile.passes.guessing import Guessed, guess_and_check
from compile.program.extended import skeleton, weight_rules
from compile.program.ground import NO_HEAD, GroundProgram, WeightRule
from compile.program.structure import components

T = TypeVar("T")
Vertex: TypeAlias = Hashable  # a coin, an atom that is not guessed, or a hub

LINE, ROWS = "a BDD, along a tree decomposition", "a BDD, quantified row by row"
ACROSS = Walk("across the rows", 0)
LARGEST_CLIQUE = 6  # the members of a longer rule are joined to a hub, and not to each other
PATIENCE = 0.2
LITERAL_SECONDS = 2e-5  # that any order takes, however small its diagrams are
SDD_PACE, ROWS_PACE = 4.0, 0.25


def compile_models(
    program: GroundProgram, read: Callable[[Models[Any]], T], monitor: Monitor, ordered: bool = False
) -> T:
    """What is read from the diagrams of the first vtree to get that far. Only BDDs are `ordered`."""
    monitor.spend(
        LITERAL_SECONDS * (size := program.literal_count + sum(len(r.body) for r in program.extended))
    )
    with monitor.stage("sdd: encode") as details:
        ways = _Ways(program, read, size)
        details.update(guesses=len(ways.plan.guessed.guesses))
    # Each has time to get through the program once, since the next would only repeat that work.
    turn = LITERAL_SECONDS * ways.plan.guessed.program.literal_count
    entries = [
        Entry(ROWS, ways.by_rows, START_SECONDS, ROWS_PACE),
        Entry(LINE, ways.along_tree, START_SECONDS + turn),
    ]
    entries += [
        Entry(f"a BDD, {walk.name}", partial(ways.walking, walk), START_SECONDS + turn * place, 2 * walk.pace)
        for place, walk in enumerate(WALKS, 2)
    ]
    entries += [] if ordered else [Entry(DECOMPOSED, ways.on_tree, SDD_PACE * turn, SDD_PACE)]
    return race(entries, monitor, "sdd")[1]


class _Ways(Generic[T]):
    def __init__(self, program: GroundProgram, read: Callable[[Models[Any]], T], size: int) -> None:
        self._program, self._read, self._size = program, read, size
        self.plan = Plan(guess_and_check(program))
        self._tried: list[tuple[Plan, list[Coin]]] = []

    def on_tree(self, monitor: Monitor) -> T:
        tree, coins = self._tree
        forecast(tree, monitor)
        shape = vtree(tree, {vertex: number for number, vertex in enumerate(coins)})
        with monitor.stage("sdd: compile") as details:
            details.update(variables=len(coins), width=tree.width)
            return on_large_stack(
                lambda: self._read(Models(self.plan, Manager(shape, monitor), list(coins.values()), monitor)),
                shape.height,
            )

    def along_tree(self, monitor: Monitor) -> T:
        tree, coins = self._tree
        forecast(tree, monitor)
        return self._in_line(self.plan, list(coins.values()), monitor)

    def walking(self, walk: Walk, monitor: Monitor) -> T:
        return self._in_line(self.plan, _walked(self._program, self.plan.guessed, (), walk), monitor)

    def by_rows(self, monitor: Monitor) -> T:
        program, ranks, columns, links = in_rows(self._program, monitor)
        guessed = guess_and_check(program, links)
        coins = _walked(program, guessed, columns, ACROSS)
        places, guesses = {choice: place for place, (choice, _) in enumerate(coins)}, guessed.guesses
        moved = {guesses[link]: places[guesses.get(anchor, guesses[link])] for link, anchor in links.items()}
        coins.sort(key=lambda coin: moved.get(coin[0], places[coin[0]]))
        return self._in_line(Plan(guessed, ranks), coins, monitor)

    def _in_line(self, plan: Plan, coins: list[Coin], monitor: Monitor) -> T:
        if (plan, coins) in self._tried:
            raise LimitError("another way gives the same order")
        self._tried.append((plan, coins))
        with monitor.stage("sdd: compile") as details:
            details.update(variables=len(coins))
            return with_bdds(
                lambda bdds: self._read(Models(plan, bdds, coins, monitor)), len(coins), self._size, monitor
            )

    @cached_property
    def _tree(self) -> tuple[Decomposition, dict[int, Coin]]:
        """A decomposition, and those of its vertices that are coins, from the top down."""
        guessed = self.plan.guessed
        coins = [coin for choice in guessed.program.used_choices for coin in _coins(guessed, choice)]
        numbers: dict[Vertex, int] = {coin: number for number, coin in enumerate(coins)}
        guesses: dict[Vertex, Coin] = {atom: (guess, 0) for atom, guess in guessed.guesses.items()}
        links: list[Sequence[Vertex]] = [[(choice, n - 1), (choice, n)] for choice, n in coins if n]
        links += [[atom, (second, 0)] for atom, second in guessed.seconds.items()]
        cliques = [
            [numbers.setdefault(guesses.get(vertex, vertex), len(numbers)) for vertex in clique]
            for clique in (*links, *_cliques(self._program))
        ]
        tree = decompose(max(len(numbers), 1), cliques, patience=PATIENCE)
        return tree, {vertex: coins[vertex] for vertex in _top_down(tree, len(coins)) if vertex < len(coins)}


def _coins(guessed: Guessed, choice: int) -> list[Coin]:
    return [(choice, outcome) for outcome in range(len(guessed.program.choices[choice].probabilities))]


def _walked(program: GroundProgram, guessed: Guessed, first: Sequence[int], walk: Walk) -> list[Coin]:
    """A guess stands where a choice of its atom would, and a second guess after it."""
    outline, roots = skeleton(program), [*first, *program.targets, *guessed.guesses]
    seconds = {guessed.guesses[atom]: second for atom, second in guessed.seconds.items()}
    order = walk_order(outline, roots, heights_of(outline, components(outline, roots)), guessed.guesses, walk)
    choices = (own for choice in order for own in (choice, seconds.get(choice)) if own is not None)
    return [coin for choice in choices for coin in _coins(guessed, choice)]


def _cliques(program: GroundProgram) -> Iterator[Sequence[Vertex]]:
    for rule in program.rules:
        coin = [] if rule.choice is None else [(rule.choice, 0)]
        yield from _joined([*sorted({*rule.heads, *map(abs, rule.body)} - {NO_HEAD}), *coin], rule[:3])
    for other in program.extended:
        if type(other) is not WeightRule:
            yield from _joined(sorted({*other.heads, *map(abs, other.body)}), other)
    for (body, _), group in weight_rules(program).items():
        yield from ([("counter", body), atom] for atom in (*map(abs, body), *(rule.head for rule in group)))


def _joined(members: Collection[Vertex], hub: Vertex) -> list[list[Vertex]]:
    return [list(members)] if len(members) <= LARGEST_CLIQUE else [[hub, member] for member in members]


def _top_down(tree: Decomposition, coin_count: int) -> list[int]:
    """Each vertex before its subtrees, and the largest of those last, so that few are open at a time."""
    sizes, children = [int(vertex < coin_count) for vertex in range(len(tree.order))], dict[int, list[int]]()
    for vertex in tree.order:
        children.setdefault(above := tree.parent[vertex], []).append(vertex)
        if above != ROOT:
            sizes[above] += sizes[vertex]
    order, pending = [], [ROOT]
    while pending:
        order.append(vertex := pending.pop())
        pending += sorted(children.get(vertex, ()), key=lambda child: (sizes[child], child), reverse=True)
    return order[1:]
