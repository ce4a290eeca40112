"""Explanations as text, JSON and CSV."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from plp.commands.fields import aligned, cell, numbers
from plp.commands.formats import show_number
from plp.runtime.output import to_csv
from plp.tasks.results import Explanation, Origin, Step

# What text shows of a long list, unless it is asked for in full.
FIRST_STEPS, LAST_STEPS = 10, 10
INFLUENCES = 10
PREMISES = 6


def as_text(found: Explanation, full: bool) -> str:
    origins = [*found.origins.values(), *(step.origin for proof in found.proofs for step in proof.steps)]
    names_files = len({origin.file for origin in origins} - {None}) > 1
    parts = [f"{found.query}:\t{show_number(found.probability)}\n"]
    if not found.is_best:
        parts.append("  BEST FOUND, NOT PROVED OPTIMAL: better or smaller proofs may exist.\n")
    for number, proof in enumerate(found.proofs, 1):
        earlier = set(found.proofs[0].steps if number > 1 else ())
        rows = [
            ("", "", step)
            if isinstance(step, str)
            else (*_columns(step.origin, names_files), _sentence(step, full))
            for step in (proof.steps if full else _abridged(proof.steps, earlier))
        ]
        parts.append(
            f"  Proof {number}, with probability {show_number(proof.probability)}\n{aligned(rows, '    ')}"
        )
    if found.influence:
        parts.append(_influence_table(found, names_files, full))
    return "\n".join(parts)


def _abridged(steps: Sequence[Step], earlier: set[Step]) -> Sequence[Step | str]:
    """A long proof shows where it differs from the first, and then only its beginning and its end."""
    if len(steps) <= FIRST_STEPS + LAST_STEPS + 1:
        return steps
    shown: list[Step | str] = []
    for is_repeat, group in groupby(steps, earlier.__contains__):
        run = list(group)
        shown += [f"... {len(run):,} steps as in proof 1"] if is_repeat and len(run) > 1 else run
    if len(shown) > FIRST_STEPS + LAST_STEPS + 1:
        shown[FIRST_STEPS:-LAST_STEPS] = ["... more steps, which --full shows"]
    return shown


def _influence_table(found: Explanation, names_files: bool, full: bool) -> str:
    shown = list(found.influence.items())[: None if full else INFLUENCES]
    rows = [(f"{slope:+.4g}", *_columns(found.origins[name], names_files), name) for name, slope in shown]
    if hidden := len(found.influence) - len(shown):
        rows.append(("", "", "", f"... {hidden:,} more, which --full shows"))
    return f"  Influence: the answer's derivative in each probability\n{aligned(rows, '    ')}"


def _columns(origin: Origin, names_files: bool) -> tuple[str, str]:
    place = (
        ""
        if origin.line is None
        else f"{origin.file}:{origin.line}"
        if names_files
        else f"line {origin.line}"
    )
    return place, "" if origin.probability is None else show_number(origin.probability)


def _sentence(step: Step, full: bool) -> str:
    premises: Sequence[str] = step.premises
    if not full and len(premises) > PREMISES + 1:
        premises = [*premises[:PREMISES], f"{len(premises) - PREMISES:,} more"]
    claim = f"{step.conclusion}: this rule fails" if step.rule_fails else step.conclusion
    if not step.is_case:
        return f"{claim}, because {' and '.join(premises)}" if premises else claim
    return f"{claim}, in case {(' or ' if step.rule_fails else ' and ').join(premises)}"


def record(found: Explanation) -> dict[str, Any]:
    proofs = [
        numbers(probability=proof.probability)
        | {"literals": proof.literals, "steps": list(map(_step_record, proof.steps))}
        for proof in found.proofs
    ]
    document = {"query": found.query} | numbers(probability=found.probability)
    document |= {"proofs": proofs} if found.is_best else {"optimal": False, "best_found": proofs}
    return document | {"influence": found.influence}


def _step_record(step: Step) -> dict[str, Any]:
    file, line, probability = step.origin
    document: dict[str, Any] = {
        "conclusion": step.conclusion,
        "premises": step.premises,
        "file": file,
        "line": line,
    }
    document |= {} if probability is None else numbers(probability=probability)
    return document | {
        key: True for key, flag in [("rule_fails", step.rule_fails), ("case", step.is_case)] if flag
    }


def as_csv(explanations: Iterable[Explanation]) -> str:
    rows: list[list[object]] = [["query", "kind", "rank", "item", "value"]]
    for found in explanations:
        rows.append([found.query, "answer", "", "", cell(found.probability)])
        kind = "proof" if found.is_best else "best found"
        for rank, proof in enumerate(found.proofs, 1):
            rows.append([found.query, kind, rank, "; ".join(proof.literals), cell(proof.probability)])
        rows += [[found.query, "influence", n, *pair] for n, pair in enumerate(found.influence.items(), 1)]
    return to_csv(rows)
