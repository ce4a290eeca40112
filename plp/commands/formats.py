"""Answers as text, JSON and CSV."""

import json
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from compile.monitor import Stage
from plp.language.printing import show_ratio
from plp.runtime.output import to_csv
from plp.tasks.answers import Answer, Answers
from plp.tasks.precision import Reported, is_tiny, logarithm, rounded, tidy, to_decimal

TEXT_DIGITS = 8
REMEMBERED = 1 << 14  # numbers, which a large result tends to repeat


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
    return "".join(
        f"{query}:\t{_text(found) if isinstance(found, Answer) else _plain_text(found)}\n"
        for query, found in answers.entries()
    )


def as_json(answers: Answers, stages: Sequence[Stage] | None = None) -> str:
    """Plain answers are written directly, which is several times quicker than through dictionaries."""
    records = ", ".join(
        to_json(_record(found)).rstrip()
        if isinstance(found, Answer)
        else f'{{"query": {quoted(query)}, "probability": {_plain_json(found)}}}'
        for query, found in answers.entries()
    )
    fields = {"semantics": quoted(answers.semantics), "backend": quoted(answers.backend)}
    fields["answers"] = f"[{records}]"
    if answers.inconsistent is not None:
        fields["inconsistent"] = repr(float(answers.inconsistent))
    if stages is not None:
        fields["stats"] = json.dumps(stats_records(stages))
    return "{" + ", ".join(f'"{name}": {text}' for name, text in fields.items()) + "}\n"


def as_csv(answers: Answers) -> str:
    full = {query: _flat(_record(found)) for query, found in answers.entries() if isinstance(found, Answer)}
    usual = ["query", "probability"] if len(full) < len(answers) or not full else []
    columns = list(dict.fromkeys(chain(usual, *full.values())))
    absent: dict[str, Any] = {column: "" if column.startswith("log_") else 0 for column in columns}
    others = list(absent.values())[2:]
    rows = (
        list((absent | full[query]).values())
        if isinstance(found, Answer)
        else [query, rounded(found), *others]
        for query, found in answers.entries()
    )
    return to_csv(chain([columns], rows))


@lru_cache(maxsize=REMEMBERED)
def _plain_text(probability: float) -> str:
    return show_number(rounded(probability))


@lru_cache(maxsize=REMEMBERED)
def _plain_json(probability: float) -> str:
    return repr(rounded(probability))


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
