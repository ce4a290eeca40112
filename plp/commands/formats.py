"""Answers as text, JSON and CSV."""

import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from backends.protocol import Number
from compile.monitor import Stage
from plp.language.printing import show_ratio
from plp.runtime.output import to_csv
from plp.tasks.answers import Answer, Answers


def show_number(number: Number) -> str:
    return show_ratio(number) if isinstance(number, Fraction) else f"{number:.8g}"


def ratio_cell(ratio: str) -> str:
    """A ratio for CSV. Without the spaces, a spreadsheet would take 1/2 for a date."""
    return ratio.replace("/", " / ")


def as_text(answers: Answers) -> str:
    return "".join(f"{answer.query}:\t{_text(answer)}\n" for answer in answers.values())


def as_json(answers: Answers, stages: Sequence[Stage] | None = None) -> str:
    document: dict[str, Any] = {"semantics": answers.semantics, "backend": answers.backend}
    document["answers"] = [_record(answer) for answer in answers.values()]
    if stages is not None:
        document["stats"] = [{"stage": s.name, "seconds": s.seconds, **s.details} for s in stages]
    return json.dumps(document) + "\n"


def as_csv(answers: Answers) -> str:
    rows = [_flat(_record(answer)) for answer in answers.values()]
    columns = list(dict.fromkeys(column for row in rows for column in row)) or ["query", "probability"]
    return to_csv([columns, *([row.get(column, 0) for column in columns] for row in rows)])


def _numbers(answer: Answer) -> dict[str, Number]:
    named = {"probability": answer.probability, "undefined": answer.undefined or None}
    named |= {"lower": answer.lower, "upper": answer.upper}
    return {name: number for name, number in named.items() if number is not None}


def _text(answer: Answer) -> str:
    shown = {name: show_number(number) for name, number in _numbers(answer).items()}
    text = shown.get("probability") or f"[{shown['lower']}, {shown['upper']}]"
    if answer.undefined:
        text += f"\tUNDEFINED with probability {shown['undefined']}"
    if answer.interval:
        low, high = answer.interval
        effective = f"{answer.effective_samples:,.0f} effective samples"
        text += f"\t(sampled: 95% interval {low:.5g} to {high:.5g}, {effective})"
    return text


def _record(answer: Answer) -> dict[str, Any]:
    numbers = _numbers(answer)
    record: dict[str, Any] = {
        "query": answer.query,
        **{name: float(number) for name, number in numbers.items()},
    }
    if exact := {
        name: show_ratio(number) for name, number in numbers.items() if isinstance(number, Fraction)
    }:
        record["exact"] = exact
    if answer.interval:
        record |= {"interval": answer.interval, "effective_samples": answer.effective_samples}
    return record


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    exact = {f"exact_{name}": ratio_cell(ratio) for name, ratio in record.pop("exact", {}).items()}
    interval = dict(zip(("interval_low", "interval_high"), record.pop("interval", ()), strict=False))
    return record | exact | interval
