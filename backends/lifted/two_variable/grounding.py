"""What it would cost to ground some sentences and solve them, to set against the cost of counting."""

from collections.abc import Collection

from backends.lifted.two_variable.diagrams import FALSE, Formula
from backends.lifted.two_variable.logic import Listed, Logic, Some, X, Y

SECONDS_A_RULE = 2e-5
SECONDS_AN_ENTRY = 2e-8
WIDE_SECONDS = 300  # a wide program may still be easy for another reason, so it is never thought hopeless


def grounding_seconds(logic: Logic, sentences: Collection[Formula], size: int, asked: int) -> float:
    """`asked` is the number of constants that the questions are about.

    A quantifier grounds to a grid, with a row for each x that matters and a column for each y. The treewidth
    of a grid is its shorter side.
    """
    reached = [logic.atoms[number] for number in logic.reachable(sentences)]
    closed = [symbol.body for symbol, args in reached if isinstance(symbol, Some) and not args]
    inner = [symbol.body for symbol, args in reached if isinstance(symbol, Some) and args == (Y,)]
    of_everyone = {logic.atoms[number].symbol for number in logic.reachable([*closed, *inner])}
    of_everyone |= {symbol for symbol, args in reached if args == (Y,)}
    rules, width = asked + sum(_extent(logic, body, X, size) for body in closed), 0
    for symbol in {symbol for symbol, args in reached if isinstance(symbol, Some) and args}:
        rows = min(_extent(logic, symbol.body, X, size), size if symbol in of_everyone else asked)
        columns = _extent(logic, symbol.body, Y, size)
        rules, width = rules + rows * columns, width + min(rows, columns)
    return rules * SECONDS_A_RULE + min(rules * 2.0 ** min(width, 64) * SECONDS_AN_ENTRY, WIDE_SECONDS)


def _extent(logic: Logic, formula: Formula, variable: int, size: int) -> int:
    """At most how many values of the variable satisfy the formula: it may need them to be listed."""
    lists = {
        number: len(symbol.chances)
        for number in logic.support(formula)
        if isinstance(symbol := logic.atoms[number].symbol, Listed)
        and logic.atoms[number].arguments == (variable,)
    }
    needed = [[number] for number in lists] + [list(lists)]
    extents = (
        sum(lists[number] for number in numbers)
        for numbers in needed
        if logic.substitute(formula, dict.fromkeys(numbers, FALSE)) == FALSE
    )
    return min([size, *extents])
