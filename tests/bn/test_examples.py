"""The examples in docstrings, and the benchmark's models."""

import doctest
import runpy
from importlib import import_module
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "module",
    ["bn", "bn.io.bif", "bn.models.assignment", "bn.models.model", "bn.models.network", "bn.sets.subset"],
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted
    assert not failed


def test_the_benchmark_measures_what_it_says():
    pytest.importorskip("pybelief")
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "programs" / "belief" / "benchmark.py"))
    assert list(benchmark["chain"](5).decompose().sizes().values()) == [9] * 4
    assert benchmark["copying_chain_here"](5) == pytest.approx(benchmark["copying_chain_in_pybelief"](5))
