"""Every example program runs, and those of the slides give the figures worked out by hand."""

import json
import shlex
from pathlib import Path

import pytest

from tests.terminal import run

PROGRAMS = Path(__file__).parents[1] / "programs"
EXAMPLES = [path.relative_to(PROGRAMS) for path in sorted(PROGRAMS.rglob("*.plp"))]


def answers(example, options=""):
    # An example that needs options gives them on a line of its own, as in "% Options: --herbrand".
    lines = (PROGRAMS / example).read_text(encoding="utf-8").splitlines()
    own = " ".join(line.removeprefix("% Options:") for line in lines if line.startswith("% Options:"))
    result = run(f"query {shlex.quote(Path(example).name)} {own} {options} --format json")
    return json.loads(result.stdout)["answers"]


@pytest.mark.parametrize("example", [path for path in EXAMPLES if path.parts[0] != "experiments"], ids=str)
def test_example(example, monkeypatch):
    monkeypatch.chdir(PROGRAMS / example.parent)
    found = answers(example)
    assert found
    assert all(0 <= answer.get("probability", answer.get("upper")) <= 1 for answer in found)


@pytest.mark.parametrize("backend", ["auto", "sdd", "clingo"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("alarm", [0.7 * 0.2 * 0.9 + 0.7 * 0.8 * 0.8 + 0.3 * 0.2 * 0.1] * 3),
        ("total_choices", [0.7, 1 - 0.4]),
        ("smokers", [0.8 * 0.3, 0.8]),
        ("three_strata", [0.9 * 0.4, 1 - 0.9 * 0.4, 0.9 * 0.4 * 0.5]),
        ("tractable", [0.3 * 0.9 * (0.2 + 0.8 * (1 - 0.8**2) ** 2)]),
    ],
)
def test_slides(name, expected, backend, monkeypatch):
    monkeypatch.chdir(PROGRAMS / "basics")
    found = answers(f"basics/{name}.plp", f"--backend {backend}")
    assert [answer["probability"] for answer in found] == pytest.approx(expected)
