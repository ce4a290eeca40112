"""The peers, each in its own process."""

import pytest

from compile.errors import InputError
from plp.experiments.peers import driver, problog


def test_problog_gives_full_precision_whatever_the_program_prints(tmp_path):
    path = tmp_path / "model.pl"
    path.write_text("1/3::a. b :- a, write(noise). query(b).")
    run = problog.run_problog(path, 60, compiler="ddnnf")
    assert run.answers == {"b": pytest.approx(1 / 3, rel=1e-14)}


def test_problog_refusal_has_its_message(tmp_path):
    path = tmp_path / "model.pl"
    path.write_text("a :- missing. query(a).")
    run = problog.run_problog(path, 60)
    assert (run.status, run.answers) == ("error", {})
    assert "missing/0" in run.message


def test_missing_problog(monkeypatch):
    monkeypatch.setattr(driver, "find_spec", lambda _: None)
    with pytest.raises(InputError, match='pip install "problog'):
        driver.require_peer("problog")


def test_pyagrum_refusal_has_its_message(tmp_path):
    path = tmp_path / "network.bif"
    path.write_text("network {")
    run = driver.run_driver("pyagrum", ["query", str(path)], 60, None, None)
    assert run.status == "error"
    assert "network.bif" in run.message
