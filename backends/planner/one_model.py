"""A program that has one stable model in each world, as a stratified normal program with the same models.

The constraints go, once it is shown that no world breaks them. An atom that would have to be guessed gets a
*verdict*: an atom that holds in just those worlds whose one model has it, and whose rules spell out a diagram
over the atoms below every guess. The reduct by the verdicts is stratified:

    { a } :- B.         a :- B, a′.
    b :- B, not c.      b :- B, not c′.     if c depends on b
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from backends.planner.credal import likeliest_with
from backends.race import Allowance
from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from compile.passes.extremes import Signs
from compile.passes.folding import detach_choices
from compile.passes.normalising import without_weight_rules
from compile.program.choices import describe_total_choice
from compile.program.extended import below, relevant_part, skeleton
from compile.program.ground import GroundProgram, Query, Rule
from compile.program.structure import cycles, is_stratified, negated_within

COMPILING_SECONDS = 30.0
NEED = "This command needs exactly one in each world."


def with_one_model(program: GroundProgram, monitor: Monitor, keeps_bodies: bool = False) -> GroundProgram:
    """Only what the questions depend on is sure to be stratified. `InputError` shows a world that is amiss.

    With `keeps_bodies`, a choice must still be made only where the body of its rule holds.
    """
    program = without_weight_rules(program)
    outline = skeleton(needed := relevant_part(program))
    knots = [] if is_stratified(outline) else cycles(outline)
    homes = {atom: knot[0] for knot in knots for atom in knot if atom <= program.atom_count}
    guessed = [atom for knot in knots for atom in negated_within(outline, knot) if atom in homes]
    verdicts: dict[int, int] = {}
    if guessed:
        program = _detached(program, below(needed, [*guessed, *program.constraints]), keeps_bodies)
        if len(guessed) > 1:
            _judged(program, guessed[:1], monitor)  # mostly the first guess is already free
        program, verdicts = _judged(program, guessed, monitor)
    else:
        _require_model(needed, needed, needed.constraints, monitor)
    if not (guessed or program.extended):
        return replace(program, constraints=())
    return replace(program, rules=_reduct(program, homes, verdicts), extended=(), constraints=())


def _detached(program: GroundProgram, critical: GroundProgram, keeps_bodies: bool) -> GroundProgram:
    """The choices that lie among the guesses become facts, so that a verdict can read them."""
    is_doubtful = Signs(critical).is_doubtful
    among = [r for r in critical.rules if r.choice is not None and is_doubtful[list(r.heads)].any()]
    for rule in among if keeps_bodies else ():
        if rule.body:
            raise InputError(
                "this rule has a probability, and lies among choice rules, disjunctions or cycles through "
                "negation\nFor a best world, move the probability to a fact, and add that fact to the body.",
                rule.location,
            )
    return detach_choices(program, {rule.choice for rule in among if rule.choice is not None})


def _judged(
    program: GroundProgram, guessed: Sequence[int], monitor: Monitor
) -> tuple[GroundProgram, dict[int, int]]:
    """The program with the rules of the verdicts on these atoms, and the literal of each verdict."""
    from backends.stable.compiled import possibilities
    from backends.stable.projection import Projection

    asked = relevant_part(replace(program, queries=[Query("", a) for a in guessed], evidence=()))
    projection = Projection(asked)
    try:
        regions = possibilities(projection.top, Allowance(monitor, COMPILING_SECONDS))
    except LimitError:
        name = next((program.names[atom] for atom in guessed if atom in program.names), "an atom")
        raise LimitError(
            f"it is out of reach to tell whether each world has one stable model, since the rules for {name} "
            f"are not stratified\n{NEED} 'plp query' takes any number."
        ) from None
    bottom, (inconsistent, *literals) = projection.with_regions(regions)
    _require_model(asked, bottom, [inconsistent], monitor)
    _require_agreement(asked, bottom, dict(zip(guessed, literals[1::2], strict=True)), monitor)
    added = [rule for rule in bottom.rules if rule.heads[0] > program.atom_count]
    judged = replace(program, atom_count=bottom.atom_count, rules=[*program.rules, *added])
    return judged, dict(zip(guessed, literals[::2], strict=True))


def _world(
    program: GroundProgram, bottom: GroundProgram, literals: Sequence[int], monitor: Monitor
) -> str | None:
    """A total choice in which one of the bottom's literals holds, in words."""
    try:
        return describe_total_choice(program, likeliest_with(bottom, literals, monitor)) if literals else None
    except ImpossibleEvidence:
        return None


def _require_model(
    program: GroundProgram, bottom: GroundProgram, broken: Sequence[int], monitor: Monitor
) -> None:
    if when := _world(program, bottom, broken, monitor):
        raise InputError(
            f"the program has no stable model {when}\n"
            f"{NEED} A constraint, or an odd cycle through negation, rules them out.\n"
            "To condition on a constraint, give it a head, as in bad :- a, b. and observe that it is false."
        )


def _require_agreement(
    program: GroundProgram, bottom: GroundProgram, disputes: Mapping[int, int], monitor: Monitor
) -> None:
    """Each atom has a literal for the worlds in which some stable models have it, and some do not."""
    atoms = sorted(disputes, key=lambda atom: atom not in program.names)
    if not _world(program, bottom, list(disputes.values()), monitor):
        return
    while half := len(atoms) // 2:
        is_early = _world(program, bottom, [disputes[atom] for atom in atoms[:half]], monitor)
        atoms = atoms[:half] if is_early else atoms[half:]
    how = f": one has {name}, and another does not" if (name := program.names.get(atoms[0])) else ""
    when = _world(program, bottom, [disputes[atoms[0]]], monitor)
    raise InputError(
        f"the program has several stable models {when}{how}\n"
        f"{NEED} 'plp query' bounds a probability over them, and 'plp models' lists them."
    )


def _reduct(program: GroundProgram, homes: Mapping[int, int], verdicts: Mapping[int, int]) -> list[Rule]:
    """Atoms that depend on each other have the same home."""

    def body(head: int, goals: tuple[int, ...]) -> tuple[int, ...]:
        if head not in homes:
            return goals
        return tuple([-verdicts[-g] if g < 0 and homes.get(-g) == homes[head] else g for g in goals])

    rules = [rule._replace(body=body(rule.heads[0], rule.body)) for rule in program.rules]
    for rule in program.extended:
        for head in rule.heads:
            own = (verdicts[head],) if head in verdicts else ()  # one without a verdict is never read
            rules.append(Rule((head,), (*body(head, rule.body), *own)))
    return rules
