"""Answers as text, JSON and CSV."""

import json
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from compile.monitor import Stage
from plp.language.printing import show_ratio
from plp.runtime.output import to_csv
from plp.tasks.answers import Answer, Answers
from plp.tasks.precision import Reported, is_tiny, logarithm, tidy, to_decimal

TEXT_DIGITS = 8


def show_number(number: Reported) -> str:
    if isinstance(number, Decimal):
        return f"{to_decimal(number, TEXT_DIGITS):g}"
    return show_ratio(number) if isinstance(number, Fraction) else f"{number:.{TEXT_DIGITS}g}"


def to_json(document: object) -> str:
    """One line of JSON. A `Decimal` is written as a number, with the digits that a float would lose."""
    try:
        return json.dumps(document) + "\n"
    except TypeError:
        import msgspec

        encoded = msgspec.json.Encoder(decimal_format="number").encode(document)
        return msgspec.json.format(encoded, indent=0).decode() + "\n"


def stats_records(stages: Sequence[Stage]) -> list[dict[str, Any]]:
    """What `--stats` adds to JSON, under the key `stats`."""
    return [{"stage": stage.name, "seconds": stage.seconds, **stage.details} for stage in stages]


def ratio_cell(ratio: str) -> str:
    """A ratio for CSV. Without the spaces, a spreadsheet would take 1/2 for a date."""
    return ratio.replace("/", " / ")


def as_text(answers: Answers) -> str:
    return "".join(f"{answer.query}:\t{_text(answer)}\n" for answer in answers.values())


def as_json(answers: Answers, stages: Sequence[Stage] | None = None) -> str:
    document: dict[str, Any] = {"semantics": answers.semantics, "backend": answers.backend}
    document["answers"] = [_record(answer) for answer in answers.values()]
    if answers.inconsistent is not None:
        document["inconsistent"] = float(answers.inconsistent)
    if stages is not None:
        document["stats"] = stats_records(stages)
    return to_json(document)


def as_csv(answers: Answers) -> str:
    rows = [_flat(_record(answer)) for answer in answers.values()]
    columns = list(dict.fromkeys(column for row in rows for column in row)) or ["query", "probability"]
    absent = {column: "" if column.startswith("log_") else 0 for column in columns}
    return to_csv([columns, *((absent | row).values() for row in rows)])


def _text(answer: Answer) -> str:
    shown = {name: show_number(number) for name, number in answer.numbers().items()}
    text = shown.get("probability") or f"[{shown['lower']}, {shown['upper']}]"
    if "undefined" in shown:
        text += f"\tUNDEFINED with probability {shown['undefined']}"
    if answer.interval:
        low, high = answer.interval
        effective = f"{answer.effective_samples:,.0f} effective samples"
        text += f"\t(sampled: 95% interval {low:.5g} to {high:.5g}, {effective})"
    return text


def _record(answer: Answer) -> dict[str, Any]:
    numbers = answer.numbers()
    record: dict[str, Any] = {"query": answer.query}
    for name, number in numbers.items():
        if is_tiny(number):
            record |= {name: tidy(number), f"log_{name}": logarithm(number)}
        else:
            record[name] = float(number)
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
