"""Two promises: what was written against a release keeps working, and what was stored with it opens.

The files beside this one were made by the releases. Their experiment results are in `test_store.py`.
"""

import inspect
import json
from fractions import Fraction
from functools import reduce
from importlib import import_module
from pathlib import Path

import click
import pytest

import bn
from plp.commands.main import main
from tests.terminal import run

HERE = Path(__file__).parent
RELEASED = (HERE / "released.txt").read_text().splitlines()[1:]


@pytest.mark.parametrize("line", [line for line in RELEASED if not line.startswith("$")])
def test_a_released_name_takes_its_arguments(line):
    name, is_called, arguments = line.removesuffix(")").partition("(")
    package, first, *rest = name.split(".")
    assert first in import_module(package).__all__
    found = reduce(getattr, [first, *rest], import_module(package))
    if not is_called:
        return
    signature, written = inspect.signature(found), arguments.split(", ") if arguments else []
    now = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    star = next((index for index, text in enumerate(written) if text.startswith("*")), len(written))
    assert [parameter.name for parameter in now[:star]] == [text.rstrip("=") for text in written[:star]]
    assert all(parameter.kind is not parameter.KEYWORD_ONLY for parameter in now[:star])
    assert {text.strip("*=") for text in written} - {""} <= set(signature.parameters)
    named = (parameter for parameter in now if "VAR" not in parameter.kind.name)
    assert {parameter.name for parameter in named if parameter.default is parameter.empty} <= set(written)


@pytest.mark.parametrize("line", [line for line in RELEASED if line.startswith("$")], ids=lambda x: x[6:18])
def test_a_released_command_takes_its_flags(line):
    command, words = main, line.split()[2:]
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))
    options = {flag: option for option in command.params for flag in option.opts}
    for flag, _, choices in (word.partition("=") for word in words):
        assert set(choices.split("|")) - {""} <= set(getattr(options[flag].type, "choices", ()))


def test_a_stored_program_prints_what_it_did(monkeypatch):
    monkeypatch.chdir(HERE)
    forms = "", "--format json --backend sdd", "--format csv --exact", "--semantics credal"
    printed = "".join(run(f"query program.plp {form}").stdout for form in forms)
    assert printed == (HERE / "program.out").read_text()


def test_a_stored_belief_network_opens_whole():
    network = bn.load(HERE / "network-1.json")
    assert network.about == "Saved by version 0.1.0."
    assert network.condition({"Grass": "wet"}, "dempster", exact=True)["Rain"].belief("yes") == Fraction(
        11, 15
    )
    assert network.marginal("Shoes", exact=True).belief("wet") == Fraction(2, 10) * Fraction(9, 10)


def test_a_stored_assignment_keeps_its_mass_on_the_empty_set():
    stored = HERE / "assignment-2.json"
    assignment = bn.load(stored)
    assert list(assignment.masses.values()) == [Fraction(1, 4)] * 4
    assert assignment.normalised().belief("open") == Fraction(1, 3)
    assert json.loads(bn.dumps(assignment)) == json.loads(stored.read_text())


def test_a_problog_program_that_was_stored_as_lp_still_opens(tmp_path):
    (tmp_path / "old.lp").write_text("0.3::a.\nb :- \\+a.\nquery(b).\n")
    result = run(f"query {tmp_path / 'old.lp'}")
    assert (result.stdout, "so it is read as ProbLog" in result.stderr) == ("b:\t0.7\n", True)
