"""Explanations as text, JSON and CSV."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain, groupby
from json.encoder import encode_basestring_ascii as quoted
from pathlib import PurePath
from typing import Any

from compile.monitor import Stage
from plp.commands.fields import aligned, cell, numbers
from plp.commands.formats import show_number, stats_records, to_json
from plp.runtime.output import to_csv
from plp.tasks.precision import DIGITS, to_decimal
from plp.tasks.results import Explanation, Importance, Origin, Proof, Step

# What text shows of a long list, unless it is asked for in full.
FIRST_STEPS, LAST_STEPS = 10, 10
CERTAIN_STEPS = 6  # of the derivation of one certain goal
INFLUENCES = 10
PREMISES = 6
SHOWN_DIGITS, MAX_DIGITS = 15, 4_000  # of a count, in text and at all


def as_text(found: Explanation, full: bool) -> str:
    steps = _distinct_steps(found.proofs)
    origins = [*found.origins.values(), *(step.origin for step in steps.values())]
    files = _short_names({origin.file for origin in origins if origin.file})
    parts = [f"{found.query}:\t{_answer(found)}\n"]
    if not found.is_best:
        parts.append("  BEST FOUND, NOT PROVED OPTIMAL: better or smaller proofs may exist.\n")
    if steps:
        rows = {key: (*_columns(s.origin, files), _sentence(s, full)) for key, s in steps.items()}
        parts += _derivations(found, rows, full)
    elif found.proofs or found.proof_count:
        parts.append(_proof_table(found))
    if found.influence:
        parts.append(_influence_table(found, files, full))
    return "\n".join(parts)


def _short_names(files: set[str]) -> dict[str, str]:
    """What stands before the number of a line. Folders are shown only where files have the same name."""
    names = {file: PurePath(file).name for file in files}
    are_distinct = len(set(names.values())) == len(files)
    return {f: "line " if len(files) == 1 else f"{name if are_distinct else f}:" for f, name in names.items()}


def _answer(found: Explanation) -> str:
    if found.probability is not None:
        return show_number(found.probability)
    if found.lower is None or found.upper is None:
        return "unknown"
    return f"[{show_number(found.lower)}, {show_number(found.upper)}]\t(bounds)"


def _among(found: Explanation) -> str:
    if (count := found.proof_count) is None:
        return ""
    return f" of {count:,}" if count < 10**SHOWN_DIGITS else f" of {to_decimal(Decimal(count), 3):g}"


def _derivations(found: Explanation, rows: Mapping[int, Sequence[str]], full: bool) -> Iterable[str]:
    """`rows` has the text of each step, by its identity."""
    among = _among(found)
    first = set(map(id, found.proofs[0].steps))
    for number, proof in enumerate(found.proofs, 1):
        # A built-in is no step to a reader, who has just seen it as a premise.
        steps = [step for step in proof.steps if step.premises or not step.is_certain or step.origin.line]
        shown = (
            proof.steps if full else _abridged(_folded(steps or proof.steps), first if number > 1 else set())
        )
        table = aligned([("", "", s) if isinstance(s, str) else rows[id(s)] for s in shown], "    ")
        yield f"  Proof {number}{among}, with probability {show_number(proof.probability)}\n{table}"


def _folded(steps: Sequence[Step]) -> Sequence[Step | str]:
    """Of a long derivation of a certain goal, only the steps that are nearest to the goal are shown."""
    certain = {step.conclusion: step for step in steps if step.is_certain}
    if len(certain) <= CERTAIN_STEPS + 1:
        return steps
    kept = set[str]()
    goals = {premise for step in steps if not step.is_certain for premise in step.premises}
    for goal in (goals | {steps[-1].conclusion}) & certain.keys():
        nearest = [goal]
        for name in nearest:
            if len(nearest) < CERTAIN_STEPS:
                nearest += [
                    p for p in dict.fromkeys(certain[name].premises) if p in certain and p not in nearest
                ]
        kept.update(nearest[:CERTAIN_STEPS])
    shown: list[Step | str] = []
    for is_folded, group in groupby(steps, lambda step: step.is_certain and step.conclusion not in kept):
        run = list(group)
        shown += [f"... {len(run):,} certain steps, which --full shows"] if is_folded and run[1:] else run
    return shown


def _abridged(steps: Sequence[Step | str], earlier: set[int]) -> Sequence[Step | str]:
    """A long proof shows where it differs from the first, and then only its beginning and its end."""
    if len(steps) <= FIRST_STEPS + LAST_STEPS + 1:
        return steps
    shown: list[Step | str] = []
    for is_repeat, group in groupby(steps, lambda step: id(step) in earlier):
        run = list(group)
        shown += [f"... {len(run):,} steps as in proof 1"] if is_repeat and len(run) > 1 else run
    if len(shown) > FIRST_STEPS + LAST_STEPS + 1:
        shown[FIRST_STEPS:-LAST_STEPS] = ["... more steps, which --full shows"]
    return shown


def _proof_table(found: Explanation) -> str:
    rows = [(show_number(proof.probability), "; ".join(proof.literals) or "true") for proof in found.proofs]
    return f"  Proofs: {len(found.proofs):,}{_among(found)}\n{aligned(rows, '    ')}"


def _influence_table(found: Explanation, files: Mapping[str, str], full: bool) -> str:
    rows: list[Sequence[str]] = [("derivative", "posterior", "if true", "if false", "", "prior", "")]
    for name, slope in list(found.influence.items())[: None if full else INFLUENCES]:
        measures = ("-" if number is None else f"{number:.4g}" for number in found.importance[name])
        rows.append((f"{slope:+.4g}", *measures, *_columns(found.origins[name], files), name))
    if hidden := len(found.influence) + 1 - len(rows):
        rows.append(("", "", "", "", "", "", f"... {hidden:,} more, which --full shows"))
    return f"  Influence of each probability on the answer\n{aligned(rows, '    ')}"


def _columns(origin: Origin, files: Mapping[str, str]) -> tuple[str, str]:
    file, line, probability = origin
    place = "" if file is None else f"{files[file]}{line}"
    return place, "" if probability is None else show_number(probability)


def _sentence(step: Step, full: bool) -> str:
    premises: Sequence[str] = step.premises
    if not full and len(premises) > PREMISES + 1:
        premises = [*premises[:PREMISES], f"{len(premises) - PREMISES:,} more"]
    text = f"{step.conclusion}: this rule fails" if step.rule_fails else step.conclusion
    if premises:
        joined = (" or " if step.is_case and step.rule_fails else " and ").join(premises)
        text += f", {'in case' if step.is_case else 'because'} {joined}"
    bindings = ", ".join(f"{name}={value}" for name, value in step.bindings.items())
    return f"{text}  {{{bindings}}}" if bindings else text


def as_json(explanations: Iterable[Explanation], stages: Sequence[Stage] | None = None) -> list[str]:
    """The pieces of the text. Thousands of proofs share their steps, and each step is just one string."""
    pieces = ['{"answers": [']
    for number, found in enumerate(explanations):
        head, tail = _fields(found)
        pieces.append(f"{', ' * bool(number)}{_encoded(head)[:-1]}, ")
        pieces.append('"proofs": [' if found.is_best else '"optimal": false, "best_found": [')
        pieces += _proof_pieces(found.proofs)
        pieces.append(f"], {_encoded(tail)[1:]}")
    return [*pieces, "]}\n" if stages is None else f'], "stats": {_encoded(stats_records(stages))}}}\n']


def _fields(found: Explanation) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those before the proofs, and those after."""
    known = {name: vars(found)[name] for name in ("probability", "lower", "upper")}
    head = {"query": found.query} | numbers(**{name: n for name, n in known.items() if n is not None})
    head |= {"inexact": True} if found.probability is None else {}
    head |= {} if found.proof_count is None else {"proof_count": _count(found.proof_count)}
    importance = {name: measures._asdict() for name, measures in found.importance.items()}
    return head, {"influence": found.influence, "importance": importance}


def _proof_pieces(proofs: Sequence[Proof]) -> list[str]:
    texts = {key: f", {_encoded(_step_record(step))}" for key, step in _distinct_steps(proofs).items()}
    opening, pieces = cache(lambda chance: _encoded(numbers(probability=chance))[:-1]), list[str]()
    for proof in proofs:
        literals, steps = ", ".join(map(quoted, proof.literals)), map(texts.__getitem__, map(id, proof.steps))
        first = next(steps, "").removeprefix(", ")
        pieces.append(
            f'{", " * bool(pieces)}{opening(proof.probability)}, "literals": [{literals}], "steps": [{first}'
        )
        pieces += steps
        pieces.append("]}")
    return pieces


def _distinct_steps(proofs: Sequence[Proof]) -> dict[int, Step]:
    steps = list(chain.from_iterable(proof.steps for proof in proofs))
    return dict(zip(map(id, steps), steps, strict=True))


def _count(count: int | None) -> int | Decimal | None:
    """A number of proofs, which is rounded if it has more digits than Python reads or prints."""
    return count if count is None or count < 10**MAX_DIGITS else to_decimal(Decimal(count), DIGITS)


def _step_record(step: Step) -> dict[str, Any]:
    file, line, probability = step.origin
    record: dict[str, Any] = {
        "conclusion": step.conclusion,
        "premises": step.premises,
        "file": file,
        "line": line,
    }
    record |= {} if probability is None else numbers(probability=probability)
    more = {"bindings": step.bindings, "certain": step.is_certain}
    more |= {"rule_fails": step.rule_fails, "case": step.is_case}
    return record | {key: value for key, value in more.items() if value}


def _encoded(document: object) -> str:
    return to_json(document).rstrip()


def as_csv(explanations: Iterable[Explanation]) -> str:
    headings = [
        "query",
        "kind",
        "rank",
        "item",
        "value",
        *Importance._fields,
        "proof_count",
        "lower",
        "upper",
    ]
    rows: list[list[object]] = []
    for found in explanations:
        query, kind = found.query, "proof" if found.is_best else "best found"
        rows.append(
            [
                query,
                "answer",
                "",
                "",
                cell(found.probability),
                "",
                "",
                "",
                _count(found.proof_count),
                cell(found.lower),
                cell(found.upper),
            ]
        )
        for rank, proof in enumerate(found.proofs, 1):
            rows.append([query, kind, rank, "; ".join(proof.literals), cell(proof.probability)])
        for rank, (name, slope) in enumerate(found.influence.items(), 1):
            rows.append([query, "influence", rank, name, slope, *found.importance[name]])
    return to_csv([headings, *(row + [""] * (len(headings) - len(row)) for row in rows)])
