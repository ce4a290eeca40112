"""The table of each total choice, its model and its probability."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from backends.enumeration.worlds import Atoms, World, Worlds, fits
from backends.protocol import Semantics, Settings
from compile.errors import InputError, LimitError
from compile.monitor import Monitor
from compile.program.choices import Outcome, first_rules, is_fact
from compile.program.extended import Scope
from compile.program.ground import GroundProgram, Rule
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import ask_everything
from plp.language.asp.program import AnswerSetProgram
from plp.language.program import Program
from plp.tasks.solving import explain_impossible

MAX_MODELS = 2**14
ADVICE = "With -q GOAL, the table has only what that goal depends on."


class Model(NamedTuple):
    true: list[str]
    undefined: list[str]


class Row(NamedTuple):
    outcomes: list[str]
    models: list[Model]  # the well-founded one, or the stable ones, that agree with the evidence
    probability: Fraction
    posterior: Fraction | None = None  # given the evidence, if there is any and the row has one model
    interval: tuple[Fraction, Fraction] | None = None  # in place of the probability, with interval facts


class TotalChoices(NamedTuple):
    choices: list[str]
    rows: list[Row]


def tabulate(
    program: Program, whole: bool, options: GroundingOptions, semantics: Semantics, monitor: Monitor
) -> TotalChoices:
    """The table of the whole program, or else of what its queries and evidence depend on."""
    grounded = _ground(program, whole, replace(options, stable=semantics == "credal"), monitor)
    with monitor.stage("clingo: enumerate") as details:
        names = _listed_atoms(grounded, only_asked=whole and isinstance(program, AnswerSetProgram))
        worlds = Worlds(grounded, {*names, *grounded.targets}, MAX_MODELS, ADVICE)
        makers = first_rules(grounded)
        rules = [makers[choice] for choice in worlds.choices]
        rows, count = [], 0
        for world in worlds.each(monitor):
            models = _models(worlds, world, semantics, MAX_MODELS - count)
            count += len(models)
            kept = [_named(names, *model) for model in models if fits(grounded, *model)]
            if kept or not models:
                outcomes = [_outcome(grounded, *pair) for pair in zip(rules, world.outcomes, strict=True)]
                probability = Fraction(world.weight, worlds.scale)
                interval = _interval(grounded, zip(worlds.choices, world.outcomes, strict=True), probability)
                rows.append(Row(outcomes, sorted(kept), probability, interval=interval))
        details.update(choices=len(rules), models=count)
    if not rows:
        raise explain_impossible(grounded, Settings(semantics))
    if not all(row.models for row in rows):
        monitor.warn("some total choice has no stable model, so this program has no credal semantics")
    if grounded.evidence and semantics == "well-founded":
        total = sum(row.probability for row in rows)
        rows = [row._replace(posterior=row.probability / total) for row in rows]
    return TotalChoices(_distinct(_title(grounded, rule) for rule in rules), rows)


def _ground(program: Program, whole: bool, options: GroundingOptions, monitor: Monitor) -> GroundProgram:
    if isinstance(program, AnswerSetProgram):
        from plp.grounding.asp.grounder import as_normal, ground_answer_sets

        scope: Scope = "everything" if whole else "questions"
        grounded = ground_answer_sets(program, options, monitor, scope, ask_shown=whole)
        if grounded.conditions:
            raise InputError("the table has no place for a query's own evidence: give it with -e")
        return grounded if options.stable else as_normal(grounded, stable=False)
    if not whole:
        return ground(program, options, monitor)
    try:
        return ground(ask_everything(program), options, monitor)
    except (InputError, LimitError) as error:
        raise type(error)(f"{error.message}\n{ADVICE}", error.location) from None


def _models(worlds: Worlds, world: World, semantics: Semantics, room: int) -> list[tuple[Atoms, Atoms]]:
    if semantics == "well-founded":
        return [worlds.well_founded_model(world)]
    if len(models := worlds.stable_models(world, room + 1)) > room:
        raise LimitError(f"there are more than {MAX_MODELS:,} stable models to list\n{ADVICE}")
    return [(model, model) for model in models]


def _interval(
    program: GroundProgram, outcomes: Iterable[tuple[int, Outcome]], middle: Fraction
) -> tuple[Fraction, Fraction] | None:
    """The bounds of a total choice's probability, from what it is at the middles of the intervals."""
    lower = upper = middle
    for choice, outcome in outcomes:
        if choice in program.intervals:
            least, most = program.intervals[choice]
            least, most = (1 - most, 1 - least) if outcome is None else (least, most)
            lower, upper = lower * 2 * least / (least + most), upper * 2 * most / (least + most)
    return (lower, upper) if program.intervals else None


def _listed_atoms(program: GroundProgram, only_asked: bool) -> dict[int, str]:
    """All but the probabilistic facts, which have columns of their own."""
    asked = {query.atom: query.name for query in program.queries}
    defined = [*program.definitions, *(head for rule in program.extended for head in rule.heads)]
    names = {atom: asked.get(atom) or (None if only_asked else program.names.get(atom)) for atom in defined}
    facts = {atom for atom in program.definitions if is_fact(program, atom)}
    return {atom: name for atom, name in names.items() if name and atom not in facts}


def _named(names: Mapping[int, str], true: Atoms, possible: Atoms) -> Model:
    return Model(*(sorted(names[a] for a in atoms if a in names) for atoms in (true, possible - true)))


def _title(program: GroundProgram, rule: Rule) -> str:
    if len(rule.heads) > 1:
        return ";".join(program.names.get(head, "_") for head in rule.heads)
    name = program.names.get(rule.heads[0], "_")
    return name if is_fact(program, rule.heads[0]) or not rule.location else f"{name}@{rule.location.line}"


def _outcome(program: GroundProgram, rule: Rule, outcome: Outcome) -> str:
    if len(rule.heads) == 1:
        return "false" if outcome is None else "true"
    return "none" if outcome is None else program.names.get(rule.heads[outcome], f"head {outcome + 1}")


def _distinct(titles: Iterable[str]) -> list[str]:
    seen, result = Counter[str](), []
    for title in titles:
        seen[title] += 1
        result.append(title if seen[title] == 1 else f"{title}#{seen[title]}")
    return result
