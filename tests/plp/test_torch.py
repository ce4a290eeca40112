"""The PyTorch layer gives the program's answers, and their true gradients."""

import copy
import doctest
import math
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import plp

torch = pytest.importorskip("torch")
from plp.torch import Layer  # noqa: E402

NAN = math.nan
PROGRAM = """
0.2::sky(sun); 0.3::sky(rain). 0.4::link(a,b). 0.5::link(b,a). 0.6::wet(a) :- sky(rain). 0.1::wet(b).
wet(Y) :- link(X,Y), wet(X). dry :- \\+wet(a), \\+sky(sun).
"""


def layer_of(backend="auto", inputs=None):
    compiled = plp.compile(
        plp.parse(PROGRAM), "wet(a)", "dry", observable=["wet(b)", "sky(_)"], backend=backend
    )
    return Layer(compiled, inputs)


def chances(*shape):
    generator = torch.Generator().manual_seed(0)
    return (0.1 + 0.3 * torch.rand(*shape, generator=generator, dtype=torch.float64)).requires_grad_()


def observing(layer, *rows):
    return torch.tensor([[row.get(name, NAN) for name in layer.observables] for row in rows])


@pytest.mark.parametrize("backend", ["auto", "sdd"])
def test_gradcheck(backend):
    layer = layer_of(backend)
    evidence = observing(layer, {}, {"wet(b)": 1}, {"wet(b)": 0, "sky(sun)": 0})
    assert torch.autograd.gradcheck(
        lambda p: tuple(layer.evaluate(p, evidence)), chances(3, len(layer.inputs))
    )
    assert torch.autograd.gradcheck(lambda p: layer(p, evidence), chances(len(layer.inputs)))


def test_some_inputs_in_any_order_and_any_batch_shape():
    layer, batch = layer_of(inputs=["link(b, a)", "sky(rain)"]), chances(2, 3, 2)
    link, rain = batch.unbind(-1)
    expected = 1 - (1 - 0.6 * rain) * (1 - 0.1 * link)
    torch.testing.assert_close(layer(batch)[..., layer.queries.index("wet(a)")], expected)
    assert torch.autograd.gradcheck(layer, batch)
    assert layer(batch.float()).dtype == torch.float32
    assert layer(batch[:0]).shape == (0, 3, 2)
    torch.testing.assert_close(copy.deepcopy(layer)(batch), layer(batch))


def test_an_impossible_row_that_the_loss_leaves_out_does_no_harm():
    layer = layer_of()
    shared = chances(len(layer.inputs))
    logs = layer.evaluate(
        shared, observing(layer, {"sky(sun)": 1, "sky(rain)": 1}, {"sky(sun)": 1})
    ).log_evidence
    assert logs[0] == -math.inf
    logs[1].backward()
    assert shared.grad.tolist() == pytest.approx([1 / shared[0].item()] + [0] * (len(shared) - 1))


def test_mistakes_are_named():
    with pytest.raises(plp.InputError, match="must have 6 entries"):
        layer_of()(torch.zeros(4, 5))
    with pytest.raises(plp.InputError, match="outside"):
        layer_of()(torch.full((6,), -0.5))
    with pytest.raises(plp.InputError, match="snow names 0"):
        layer_of(inputs=["snow"])


def test_docstring_example():
    results = doctest.testmod(plp.torch)
    assert results.attempted and not results.failed


def test_plp_itself_never_imports_torch():
    code = "import sys, plp; plp.learn(plp.parse('t(_)::a.'), [{'a': True}]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_digits_are_learned_from_their_sums():
    example = runpy.run_path(str(Path(__file__).parents[2] / "programs/learning/digits.py"))
    assert example["train"](epochs=15) > 0.85
