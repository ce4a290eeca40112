"""Resuming loses nothing, repeats nothing and touches no other sweep's results."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from compile.errors import InputError
from plp.experiments.description import quick_sweep
from plp.experiments.outcome import Outcome
from plp.experiments.store import open_store
from tests.plp.experiments.fakes import answered, carry_out, sweep_of


def test_a_kill_at_any_byte(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    sweep, path = sweep_of(sizes=[2, 3]), tmp_path / "results.csv"

    def solver(run):
        return answered() if run.size == 2 else Outcome("refused", 1.0, message='← "two",\nlines')

    rows, _ = carry_out(sweep, tmp_path, solver)
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        kept = max(0, whole[:length].count(b"\n") - 1)
        assert carry_out(sweep, tmp_path, solver) == (rows, [row.key for row in rows[kept:]])
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    "change", [{"sizes": [2, 3]}, {"timeout": 7}, {"seeds": [1]}, {"solvers": ["sdd"]}, {"exact": True}]
)
def test_another_sweep_is_refused(tmp_path, change):
    carry_out(sweep_of(), tmp_path)
    path = tmp_path / "results.csv"
    path.write_bytes(before := path.read_bytes()[:-9])
    with pytest.raises(InputError, match="another sweep"):
        carry_out(sweep_of(**change), tmp_path)
    assert path.read_bytes() == before


def test_a_change_to_a_consulted_file_makes_another_sweep(tmp_path):
    (tmp_path / "main.plp").write_text(":- consult(part). query(a).")
    fingerprints = set()
    for chance in 0.1, 0.2, 0.1:
        (tmp_path / "part.plp").write_text(f"{chance}::a.")
        fingerprints.add(quick_sweep([{"files": [str(tmp_path / "main.plp")]}], {}).fingerprint)
    assert len(fingerprints) == 2


def test_a_new_title_is_the_same_sweep(tmp_path):
    carry_out(sweep_of(), tmp_path)
    assert carry_out(replace(sweep_of(), title="Another"), tmp_path)[1] == []


def test_force_starts_afresh(tmp_path):
    carry_out(sweep_of(), tmp_path)
    rows, _ = carry_out(sweep_of(sizes=[5]), tmp_path, force=True)
    assert [row.size for row in rows] == [5]
    assert len(list((tmp_path / "answers").iterdir())) == 1


@pytest.mark.parametrize("name", ["results.csv", "report.md"])
@pytest.mark.parametrize("content", ["mine", "a,b\n1,2\n"])
def test_other_files_are_left_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="Choose another folder"):
        carry_out(sweep_of(), tmp_path, force=name == "results.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: content}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",ok,", ",fine,", "results.csv:2 is damaged"),
        (",program,3,", ",program,", "results.csv:3 is damaged"),
        (",program,3,", ",program,2,", "results.csv:3 repeats a run"),
        ("plp-experiment-1", "plp-experiment-2", "needs a later plp"),
    ],
)
def test_damage_is_located(tmp_path, old, new, message):
    carry_out(sweep_of(), tmp_path)
    path = tmp_path / "results.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        carry_out(sweep_of(), tmp_path)


def test_one_writer_at_a_time(tmp_path):
    with open_store(tmp_path, sweep_of()), pytest.raises(InputError, match="another plp experiment"):
        carry_out(sweep_of(), tmp_path, force=True)


def test_results_of_format_1_still_resume(tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.csv"), tmp_path / "results.csv")
    rows, started = carry_out(sweep_of(), tmp_path)
    assert [key.size for key in started] == [4]
    assert (rows[0].status, rows[0].query, rows[0].stages["parse"]["clauses"]) == ("ok", "route(0,3)", 8)
