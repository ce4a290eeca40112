"""Every example program gives the figures that follow from it by plain arithmetic."""

import json
import shlex
from math import comb, exp
from pathlib import Path

import pytest

from tests.terminal import run

PROGRAMS = Path(__file__).parents[1] / "programs"

ALARM = 0.7 * 0.2 * 0.9 + 0.7 * 0.8 * 0.8 + 0.3 * 0.2 * 0.1
LINKED = 1 - exp(-2)  # that one of 10^9 links, each of probability 2e-9, is up
UNPUBLISHED = sum(  # with w witnesses, none a reporter, who tell no reporter
    comb(1000, w) * (0.02 * 0.995) ** w * (0.98 * (1 - 0.005 * (1 - 0.99**w))) ** (1000 - w)
    for w in range(200)
)
NOT_MOWING = {"sun": 0.5 * (1 - 0.7 * (1 - 0.6 * 0.8)), "cloud": 0.3 * (1 - 0.7), "rain": 0.2}
HILL = 1 / 3 * (1 - 0.2 * 0.5)
FARM_BY = [1 - 5 / 6 * (1 - direct) * (1 - tower / 3) for direct, tower in [(1 / 4, 5 / 8), (0, 1 / 4)]]

FIGURES = {
    "basics/alarm.plp": dict.fromkeys(["alarm", "calls(1)", "calls(2)"], ALARM),
    "basics/total_choices.plp": {"c": 0.7, "d": 1 - 0.4},
    "basics/smokers.plp": {"smokes(a)": 0.8 * 0.3, "smokes(b)": 0.8},
    "basics/three_strata.plp": {"f": 0.9 * 0.4, "j": 1 - 0.9 * 0.4, "l": 0.9 * 0.4 * 0.5},
    "basics/tractable.plp": {"thrives(ann)": 0.3 * 0.9 * (0.2 + 0.8 * (1 - 0.8**2) ** 2)},
    "arguments/game.plp": {"wins(a)": 0, "wins(b)": 0.6, "wins(c)": 0.4},
    "arguments/recall.plp": {
        "recall": (RECALL := 0.6 * 0.8 * (1 - 0.5 * 0.7)),
        "release": (RELEASE := 0.5 * 0.7 * (1 - 0.6 * 0.8)),
        "decided": RECALL + RELEASE,
    },
    "data/trips.plp": {"trip('Ghent','Lille')": 0.9, "trip('Ghent','Le Havre')": 1 - 0.5 * (1 - 0.9 * 0.8)},
    "graphical/garden.plp": {f"weather({w})": p / sum(NOT_MOWING.values()) for w, p in NOT_MOWING.items()},
    "graphical/twelve_rules.plp": {"l": 0},
    "lifted/assembly.plp": {"pump": 0.98 * 0.95 * 0.9, "pump,fan": 0.98 * 0.95 * 0.9 * 0.96},
    "lifted/hubs.plp": {"hub(gateway)": LINKED, "hub(gateway),hub(mirror),hub(archive)": 0.9**2 * LINKED**4},
    "lifted/rumour.plp": {"published": 1 - UNPUBLISHED},
    "problog/radio.pl": {
        "hears(harbour)": 1,
        "hears(hill)": HILL,
        "hears(tower)": 1 - 3 / 4 * (1 - HILL / 2),
        "hears(farm)": HILL * FARM_BY[0] + (1 - HILL) * FARM_BY[1],
    },
    "problog/socks.pl": {"pair(red)": 2 / 5 * 1 / 4, "pair(blue)": 3 / 5 * 2 / 4},
    "problog/weather.pl": {"weather(3,dry)": 0.4 * 0.8 + 0.6 * 0.4, "weather(3,wet)": 0.4 * 0.2 + 0.6 * 0.6},
}


def answers(example, options=""):
    # An example that needs options gives them on a line of its own, as in "% Options: --herbrand".
    lines = (PROGRAMS / example).read_text(encoding="utf-8").splitlines()
    own = " ".join(line.removeprefix("% Options:") for line in lines if line.startswith("% Options:"))
    result = run(f"query {shlex.quote(Path(example).name)} {own} {options} --format json")
    return json.loads(result.stdout)["answers"]


@pytest.mark.parametrize("example", FIGURES)
def test_example(example, monkeypatch):
    monkeypatch.chdir((PROGRAMS / example).parent)
    found = {answer["query"]: answer["probability"] for answer in answers(example)}
    assert found == pytest.approx(FIGURES[example])


@pytest.mark.parametrize("backend", ["sdd", "clingo"])
@pytest.mark.parametrize("example", [example for example in FIGURES if example.startswith("basics/")])
def test_the_basics_on_other_backends(example, backend, monkeypatch):
    monkeypatch.chdir(PROGRAMS / "basics")
    found = {answer["query"]: answer["probability"] for answer in answers(example, f"--backend {backend}")}
    assert found == pytest.approx(FIGURES[example])
