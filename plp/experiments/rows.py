"""A row of results.csv. The columns are a stored format: a change to them needs a new `FORMAT`."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields
from typing import Any, get_args

from plp.experiments.outcome import Outcome, Stages, Status
from plp.experiments.sweep import Key, Run

FORMAT = "plp-experiment-1"
LONGEST_QUERY, LONGEST_MESSAGE = 60, 200  # characters


@dataclass(frozen=True)
class Row:
    format: str
    sweep: str  # its fingerprint
    series: str
    axis: str
    size: int
    file: str
    seed: int
    solver: str
    repeat: int
    status: Status
    seconds: float | None = None
    parse_seconds: float | None = None
    ground_seconds: float | None = None
    solve_seconds: float | None = None
    peak_memory: int | None = None
    ground_atoms: int | None = None
    ground_rules: int | None = None
    width: int | None = None
    circuit_size: int | None = None
    backend: str = ""
    answers: int | None = None  # how many
    query: str = ""  # the first in alphabetical order
    answer: float | None = None
    disagrees_with: str = ""  # solvers in earlier rows, between spaces
    message: str = ""
    stages: Stages = field(default_factory=dict)
    input: str = ""  # a digest
    versions: str = ""
    hardware: str = ""
    finished: str = ""

    @property
    def key(self) -> Key:
        return Key(self.series, self.size, self.seed, self.solver, self.repeat)

    def cells(self) -> list[object]:
        return [
            json.dumps(cell) if cell and isinstance(cell, dict) else _or_blank(cell) for cell in astuple(self)
        ]


COLUMNS = [column.name for column in fields(Row)]


def _or_blank(cell: object) -> object:
    return "" if cell is None or cell == {} else cell


def parse_row(cells: Sequence[str]) -> Row:
    """Raises `ValueError` if the cells are not a row's."""
    if len(cells) != len(COLUMNS):
        raise ValueError(f"it has {len(cells)} cells, not {len(COLUMNS)}")
    row = Row(*(_parse(cell, column.type) for cell, column in zip(cells, fields(Row), strict=True)))
    if row.status not in get_args(Status):
        raise ValueError(f"'{row.status}' is not a status")
    if row.status == "ok" and not (row.seconds or 0) > 0:
        raise ValueError("a finished run has no time")
    return row


def _parse(cell: str, kind: object) -> Any:
    if kind == Stages:
        stages = json.loads(cell or "{}")
        if not isinstance(stages, dict) or not all(isinstance(stage, dict) for stage in stages.values()):
            raise ValueError("its stages are not an object of objects")
        return stages
    for number in int, float:
        if kind is number or kind == number | None:
            return number(cell) if cell or kind is number else None
    return cell


def to_row(sweep: str, run: Run, outcome: Outcome, **context: Any) -> Row:
    """`context` gives the columns that are not the solver's to report."""
    stages, query = outcome.stages, min(outcome.answers, default="")
    first = outcome.answers.get(query, {})
    return Row(
        format=FORMAT,
        sweep=sweep,
        **run.key._asdict(),
        axis=run.series.axis if run.series.grows else "",
        file="" if run.series.grows else _line(run.series.label(run.size), LONGEST_MESSAGE),
        status=outcome.status,
        seconds=None if outcome.seconds is None else round(outcome.seconds, 4),
        parse_seconds=_seconds(stages, {"parse"}),
        ground_seconds=_seconds(stages, {"ground", "simplify"}),
        solve_seconds=_seconds(stages, stages.keys() - {"parse", "ground", "simplify"}),
        peak_memory=outcome.peak_memory,
        ground_atoms=stages.get("ground", {}).get("atoms"),
        ground_rules=stages.get("ground", {}).get("rules"),
        width=_last_size(stages, "width"),
        circuit_size=_last_size(stages, "elements", "entries", "terms", "products"),
        backend=outcome.backend,
        answers=len(outcome.answers) if outcome.status == "ok" else None,
        query=_line(query, LONGEST_QUERY),
        answer=first.get("probability", first.get("lower")),
        message=_line(outcome.message, LONGEST_MESSAGE),
        stages={name: {**stage, "seconds": round(stage["seconds"], 4)} for name, stage in stages.items()},
        **context,
    )


def _seconds(stages: Stages, names: set[str]) -> float | None:
    times = [stage["seconds"] for name, stage in stages.items() if name in names]
    return round(sum(times), 4) if times else None


def _last_size(stages: Stages, *names: str) -> int | None:
    """The last, since `auto` may have tried other backends before the one that answered."""
    sizes = [stage[name] for stage in stages.values() for name in names if name in stage]
    return next((round(size) for size in reversed(sizes) if not isinstance(size, str)), None)


def _line(text: str, longest: int) -> str:
    """A row is one line, so that a row that was cut short is known by its missing end of line."""
    line = " ".join(text.split())
    return line if len(line) <= longest else f"{line[: longest - 3]}..."
