"""Answers as text, JSON and CSV."""

import json
from collections.abc import Sequence
from decimal import MIN_EMIN, ROUND_CEILING, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from compile.monitor import Stage
from plp.language.printing import show_ratio
from plp.runtime.output import to_csv
from plp.tasks.answers import Answer, Answers
from plp.tasks.precision import Reported, rounded, to_decimal

TEXT_DIGITS = 8
REMEMBERED = 1 << 14  # numbers, which a large result tends to repeat


def show_number(number: Reported) -> str:
    if isinstance(number, Decimal):
        return f"{to_decimal(number, TEXT_DIGITS):g}"
    return show_ratio(number) if isinstance(number, Fraction) else f"{number:.{TEXT_DIGITS}g}"


def show_upper_bound(number: Reported) -> str:
    """Rounded up, so that it holds as it is printed."""
    ceiling = Context(TEXT_DIGITS, ROUND_CEILING, MIN_EMIN).create_decimal(str(number))
    return show_number(ceiling if isinstance(number, Decimal) else float(ceiling))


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


def as_json(answers: Answers, stages: Sequence[Stage] | None = None, with_arguments: bool = False) -> str:
    """Plain answers are written directly, which is several times quicker than through dictionaries."""
    records = ", ".join(
        to_json(_record(answers[query], with_arguments)).rstrip()
        if isinstance(found, Answer) or with_arguments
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


def as_csv(answers: Answers, with_arguments: bool = False) -> str:
    columns = {"query": list(answers), **dict(answers.argument_columns() if with_arguments else ())}
    for name, column in answers.number_columns().items():
        columns[name] = (
            [ratio and ratio_cell(ratio) for ratio in column] if name.startswith("exact_") else column
        )
    return to_csv(chain([list(columns)], zip(*columns.values(), strict=True)))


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
    if answer.inexact:
        text += "\t(bounds: the exact answer lies between them)"
    if answer.interval:
        low, high = answer.interval
        size = answer.effective_samples or 0
        effective = f"{size:{',.0f' if size < 1e9 else '.3g'}} effective samples"
        text += f"\t(sampled: 95% interval {low:.5g} to {high:.5g}, {effective})"
    return text


def _record(answer: Answer, with_arguments: bool) -> dict[str, Any]:
    parts = (
        {"predicate": answer.predicate, "arguments": _plain(list(answer.arguments))} if with_arguments else {}
    )
    return {"query": answer.query, **parts, **answer.fields()}


def _plain(value: object) -> object:
    """An argument for JSON, in which a compound term is its text."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if isinstance(value, int | float) else str(value)
