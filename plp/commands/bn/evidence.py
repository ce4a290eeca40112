"""Observations and uncertain evidence on the command line."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any

import click

import bn
from bn.errors import unknown
from bn.inference.conditioning import Rule
from bn.sets.masses import read_share
from plp.commands.bn.options import FILE, read_assignment


@dataclass(frozen=True)
class Evidence:
    given: Sequence[str]
    probably: Sequence[tuple[str, str]]
    files: Sequence[Path]
    chosen_rule: Any

    def __bool__(self) -> bool:
        return bool(self.given) or self.is_uncertain

    @property
    def is_uncertain(self) -> bool:
        return bool(self.probably or self.files)

    @property
    def rule(self) -> Rule:
        return self.chosen_rule or ("dempster" if self.is_uncertain else "composition")

    def posterior(
        self, network: bn.BeliefNetwork, targets: Collection[str] | None, exact: bool, limit: int
    ) -> bn.Posterior:
        given, sources = self._read(network.variables, limit)
        return network.condition(
            given, self.rule, uncertain=sources, targets=targets, exact=exact, limit=limit
        )

    def joint(
        self, model: bn.BeliefNetwork, names: Sequence[str], exact: bool, limit: int
    ) -> bn.BasicAssignment:
        """The joint posterior of some variables. The rule must be one that gives masses."""
        given, sources = self._read(model.variables, limit)
        answer = model.marginal(
            *names, given=given, rule=self.rule, uncertain=sources, exact=exact, limit=limit
        )
        assert isinstance(answer, bn.BasicAssignment)
        return answer

    def _read(
        self, variables: Mapping[str, Sequence[str]], limit: int
    ) -> tuple[dict[str, list[str]], list[bn.BasicAssignment]]:
        sources = [read_assignment(path, limit) for path in self.files]
        for text, mass in self.probably:
            seen, support = read_observations([text], variables), read_share(mass, f"the mass of {text}")
            masses: list[tuple[Any, Fraction]] = [(seen, support), (..., 1 - support)]
            sources.append(bn.BasicAssignment({name: variables[name] for name in seen}, masses))
        return read_observations(self.given, variables), sources


def evidence_options(*rules: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The options that a command receives as one `Evidence`, named `evidence`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--given", multiple=True, metavar="VAR=VALUE", help="An observation. VAR=a,b observes a set."
        )
        @click.option(
            "--probably",
            nargs=2,
            multiple=True,
            metavar="VAR=VALUE MASS",
            help="An observation that has this much support.",
        )
        @click.option(
            "--uncertain", type=FILE, multiple=True, help="An assignment that is uncertain evidence."
        )
        @click.option(
            "--rule",
            type=click.Choice(rules),
            help="How to condition: by default composition, or dempster for uncertain evidence.",
        )
        @wraps(command)
        def gathered(given: Any, probably: Any, uncertain: Any, rule: str | None, **others: Any) -> None:
            command(evidence=Evidence(given, probably, uncertain, rule), **others)

        return gathered

    return decorate


def read_observations(texts: Sequence[str], variables: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Read each VAR=VALUE or VAR=VALUE,VALUE. Two observations of one variable must both hold."""
    given: dict[str, list[str]] = {}
    for text in texts:
        name, rest = _split_name(text, variables)
        values = _split_values(rest, variables[name])
        if stray := [value for value in values if value not in variables[name]]:
            raise unknown(f"value of {name}:", stray[0], variables[name])
        given[name] = [value for value in values if value in given.get(name, values)]
    return given


def _split_name(text: str, variables: Collection[str]) -> tuple[str, str]:
    """Names and values may hold an equals sign, so take the longest name that is a variable."""
    splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
    if not splits:
        raise click.UsageError(f"an observation is written VAR=VALUE, not {text!r}")
    for name, rest in reversed(splits):
        for spelling in (name, name.strip()):
            if spelling in variables:
                return spelling, rest
    raise unknown("variable", splits[0][0], variables)


def _split_values(text: str, known: Collection[str]) -> list[str]:
    """Values may hold commas, so take the longest run of pieces that is a value."""
    pieces, values = text.split(","), []
    while pieces:
        runs = ((end, ",".join(pieces[:end])) for end in range(len(pieces), 0, -1))
        matches = ((end, value) for end, run in runs for value in (run, run.strip()) if value in known)
        end, value = next(matches, (1, pieces[0].strip()))
        values.append(value)
        del pieces[:end]
    return values
