"""The PyTorch layer gives the program's answers, and their true derivatives."""

import copy
import doctest
import gc
import math
import pickle
import subprocess
import sys
from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from backends.model import UNOBSERVED
from plp.api.compiled import insides
from tests import generate
from tests.backends.test_models import Listed
from tests.backends.ways import FAVOURED, VTREES, forced
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded

torch = pytest.importorskip("torch")
from torch.testing import assert_close  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from plp.torch import Layer, kernels, passes  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning", "ignore::DeprecationWarning")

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


def by_enumeration(layer, probabilities, evidence):
    """The answers and the evidence's logarithm for one row, from a product for each world."""
    _, request, _, own = insides(layer.compiled)
    listed, stated = Listed(request.program, request.observable), {e.name: e.value for e in own}
    assume(all(stated[observation.name] == observation.value for observation in own))
    seen = [
        stated.get(n, UNOBSERVED) if v != v else v for n, v in zip(layer.observables, evidence, strict=True)
    ]
    weights = list(torch.tensor(request.program.choice_table.weights.values))
    for parameter, chance in zip(layer.inputs, probabilities, strict=True):
        weights[listed.starts[parameter._coin[0]] + parameter._coin[1]] = chance
    for choice in {parameter._coin[0] for parameter in layer.inputs}:
        rest = listed.starts[choice + 1] - 1
        weights[rest] = 1 - sum(weights[listed.starts[choice] : rest])
    whole, true, _ = listed.sums(weights, seen)
    assume(whole > 0)
    return torch.stack([*(part / whole for part in true), whole.log()])


def joined(layer, evidence):
    def run(probabilities):
        answers, logarithm = layer.evaluate(probabilities, evidence)
        return torch.cat([answers, logarithm[None]])

    return run


def random_layer(way, case, random):
    program = plp.parse(generate.source(case))
    atoms = sorted(
        {generate.show_atom(head) for clause in generate.ground(case.clauses) for head in clause.heads}
    )
    with forced(way) as backend:
        try:
            compiled = plp.compile(
                program, observable=random.sample(atoms, min(len(atoms), 2)), backend=backend
            )
        except plp.InputError:
            assume(way not in ("jtree", "sweep"))
            raise
        layer = Layer(compiled, [p for p in compiled.parameters if random.random() < 0.8])
    assume(layer.inputs)
    return layer, torch.tensor([random.choice([0, 1, NAN, NAN]) for _ in layer.observables])


@pytest.mark.parametrize("way", ["clingo", "sweep", *VTREES[:2], *FAVOURED])
@seeded(6)
@given(cases(*STRATIFIED, *UNSTRATIFIED), st.randoms(use_true_random=True))
def test_two_orders_of_derivatives_agree_with_enumeration(way, case, random):
    layer, evidence = random_layer(way, case, random)
    assert layer.is_circuit
    point = torch.tensor([float(p.probability) * random.choice([0, 0.5, 0.9]) for p in layer.inputs]).double()
    results = []
    for function in lambda p: by_enumeration(layer, p, evidence.tolist()), joined(layer, evidence):
        values, tangents = torch.func.jvp(function, (point,), (point.cos(),))
        curvature = torch.autograd.functional.vhp(lambda p: function(p).sin().sum(), point, point.sin())[1]  # noqa: B023
        results.append([values, tangents, curvature])
    assert_close(*results)


@pytest.mark.parametrize("way", ["auto", "sdd", "jtree"])
@seeded(20)
@given(cases(*STRATIFIED), st.randoms(use_true_random=True))
def test_extreme_probabilities_keep_their_digits(way, case, random):
    layer, evidence = random_layer(way, generate.extreme(case, random), random)
    point = torch.tensor(
        [float(p.probability) * random.choice([1, 1e-30]) for p in layer.inputs], dtype=float
    )
    is_lone = [[q._coin[0] for q in layer.compiled.parameters].count(p._coin[0]) == 1 for p in layer.inputs]
    point = torch.where(torch.tensor(is_lone), point, point / 2).requires_grad_()
    expected, found = by_enumeration(layer, point, evidence.tolist()), joined(layer, evidence)(point)
    assert_close(found[:-1], expected[:-1], rtol=1e-9, atol=0)
    assert_close(found[-1], expected[-1])
    scales = torch.cat([expected[:-1].where(expected[:-1] > 0, 1), torch.ones(1)]).detach()
    slopes = [
        torch.autograd.grad((values / scales)[expected != 0].sum(), point)[0] for values in (found, expected)
    ]
    assert_close(*(own * point * (1 - point) for own in slopes))


@pytest.mark.parametrize("backend", ["auto", "sdd", "jtree"])
def test_gradcheck(backend):
    layer = layer_of(backend)
    evidence = observing(layer, {}, {"wet(b)": 1}, {"wet(b)": 0, "sky(sun)": 0})
    assert torch.autograd.gradcheck(
        lambda p: tuple(layer.evaluate(p, evidence)), chances(3, len(layer.inputs))
    )
    assert torch.autograd.gradcheck(lambda p: layer(p, evidence), chances(len(layer.inputs)))


def penalty(function, point):
    point = point.clone().requires_grad_()
    (slopes,) = torch.autograd.grad(function(point), point, create_graph=True)
    return torch.autograd.grad(function(point) + slopes.square().sum(), point)[0]


def dual(function, point):
    with torch.autograd.forward_ad.dual_level():
        result = function(torch.autograd.forward_ad.make_dual(point, point.cos()))
        return torch.autograd.forward_ad.unpack_dual(result).tangent


DERIVATIVES = {
    "penalty": penalty,
    "dual": dual,
    "hessian": torch.autograd.functional.hessian,
    "jvp": lambda f, x: torch.autograd.functional.jvp(f, x, x.cos())[1],
    "hvp": lambda f, x: torch.autograd.functional.hvp(f, x, x.cos())[1],
    "func.jvp": lambda f, x: torch.func.jvp(f, (x,), (x.cos(),))[1],
    "func.hessian": lambda f, x: torch.func.hessian(f)(x),
    "forward twice": lambda f, x: torch.func.jacfwd(torch.func.jacfwd(f))(x),
    "reverse over forward": lambda f, x: torch.func.jacrev(torch.func.jacfwd(f))(x),
    "third": lambda f, x: torch.func.jacrev(torch.func.hessian(f))(x),
}


def wet_layer(backend):
    program = plp.parse(
        "0.3::rain. 0.5::hose. 0.5::warm. wet :- rain ; hose. mist :- rain, warm. evidence(wet)."
    )
    layer = Layer(plp.compile(program, "mist", backend=backend))
    return lambda point: layer(point)[0], lambda p: p[0] * p[2] / (1 - (1 - p[0]) * (1 - p[1]))


@pytest.mark.parametrize("name", DERIVATIVES)
def test_every_way_to_a_derivative_is_right_or_raises(name):
    point, (mist, formula) = chances(3).detach(), wet_layer("auto")
    assert_close(DERIVATIVES[name](mist, point), DERIVATIVES[name](formula, point))
    with pytest.raises(plp.InputError, match='backend="sdd"'):
        DERIVATIVES[name](wet_layer("jtree")[0], point)


@pytest.mark.parametrize("backend", ["auto", "jtree"])
def test_gradients_by_example(backend):
    points, (mist, formula) = chances(4, 3).detach(), wet_layer(backend)
    assert_close(*(torch.func.vmap(torch.func.grad(function))(points) for function in (mist, formula)))


def test_a_circuit_that_is_out_of_reach_leaves_the_model_at_hand(monkeypatch):
    with forced("auto, jtree first"):
        compiled = layer_of().compiled
    circuit = Layer(compiled)
    monkeypatch.setattr(kernels, "CIRCUIT_SECONDS", -1)
    tree = Layer(compiled)
    assert (compiled.backend, circuit.is_circuit, tree.is_circuit) == ("jtree", True, False)
    assert_close(tree(chances(2, 6)), circuit(chances(2, 6)))


def three_sided(backend, query, **options):
    program = plp.parse("0.2::d(X,0); 0.2::d(X,1); 0.2::d(X,2). sum(S) :- d(a,A), d(b,B), S is A+B.")
    compiled = plp.compile(program, "sum(_)", observable=[query], backend=backend)
    return Layer(compiled, [f"d({side},{value})" for side in "ab" for value in range(3)], **options)


@pytest.mark.parametrize(
    ("backend", "dtype", "gap"),
    [*product(["auto", "sdd", "jtree"], [torch.float32, torch.float64], [69]), ("auto", torch.float64, 600)],
)
def test_a_saturated_softmax(backend, dtype, gap):
    """The outputs are 1, a tiny number and 0. The sum's probability is the tiny number's square."""
    scores = torch.tensor([[0, -gap, -2000]] * 2, dtype=dtype, requires_grad=True)
    layer = three_sided(backend, "sum(2)")
    answers, logarithm = layer.evaluate(scores.softmax(-1).flatten(), torch.ones(1))
    assert answers.tolist() == [query == "sum(2)" for query in layer.queries]
    assert logarithm.item() == pytest.approx(-2 * gap)
    assert_close(torch.autograd.grad(logarithm, scores)[0], scores.new_tensor([[-1, 1, 0]] * 2))


@pytest.mark.parametrize("backend", ["auto", "sdd", "jtree"])
def test_an_exhaustive_disjunction_keeps_the_slope_of_a_saturated_class_that_is_denied(backend):
    scores = torch.tensor([[0.0, -69, -69], [0, 0, 0]], requires_grad=True)
    layer = three_sided(backend, "d(a,0)", exhaustive=True)
    logarithm = layer.evaluate(scores.softmax(-1).flatten(), torch.zeros(1)).log_evidence
    assert logarithm.item() == pytest.approx(math.log(2) - 69)
    assert_close(torch.autograd.grad(logarithm, scores)[0], torch.tensor([[-1, 0.5, 0.5], [0, 0, 0]]))
    with pytest.raises(plp.InputError, match=r"less than 1, for d\(a,0\) in row 0"):
        layer(torch.zeros(6))


def test_the_rounding_of_a_softmax_is_no_outcome():
    program = plp.parse("0.2::a; 0.2::b; 0.2::c. neither :- \\+a, \\+b.")
    point = torch.tensor([0.1, 0.9, 1e-30])
    assert point.double().sum() < 1
    assert Layer(plp.compile(program, "neither"))(point) == point[2]


def test_long_evidence_does_not_underflow_in_any_order_or_chunk(monkeypatch):
    monkeypatch.setattr(passes, "MOST_VALUES", 1)
    text = "0.5::sick. 0.5::test(N) :- sick, between(1,400,N). 0.01::test(N) :- \\+sick, between(1,400,N)."
    compiled = plp.compile(plp.parse(text), "sick", observable=["test(_)"])
    layer = Layer(compiled, [p for p in compiled.parameters if p.probability == 0.5])

    def found(p):
        return layer.evaluate(torch.cat([p[:, :1], p[:, 1:].expand(-1, 400)], 1), torch.ones(400))[1].sum()

    def expected(p):
        return torch.logaddexp(
            p[:, 0].log() + 400 * p[:, 1].log(), (1 - p[:, 0]).log() - 400 * math.log(100)
        ).sum()

    point = torch.tensor([[0.3, 0.01002], [0.5, 0.02]], dtype=float)
    assert_close(found(point), expected(point))
    assert_close(penalty(found, point), penalty(expected, point))


def test_every_operation_stays_on_the_device(monkeypatch):
    """The meta device has no values, so the checks that read them are left out, and both passes are run."""
    devices = []

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            devices.extend(own.device.type for own in args if isinstance(own, torch.Tensor) and own.dim())
            return operation(*args, **kwargs or {})

    layer, point = layer_of(), torch.empty(2, 6, device="meta")
    assert penalty(lambda p: layer(p, observing(layer, {})).sum(), point).is_meta
    monkeypatch.setattr(passes._Passes, "_is_in_range", lambda *_: False)
    arguments = [torch.empty(2, width, device="meta") for width in (6, 6, 2, 1)]
    (orders := layer._operation._kernel._orders).run(1, arguments, torch.float32)  # which moves its arrays
    with Watching():
        slopes = orders.run(1, arguments, torch.float32).results[0]
    assert slopes.shape == (2, 6) and set(devices) == {"meta"}


@pytest.mark.parametrize("backend", ["auto", "jtree"])
def test_it_compiles_to_one_graph(backend):
    layer = layer_of(backend)
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    for rows in 2, 5:
        point, evidence = chances(rows, 6), observing(layer, {"wet(b)": 1})
        results = [module(point, evidence) for module in (compiled, layer)]
        assert_close(*results)
        assert_close(*(torch.autograd.grad(own.square().sum(), point) for own in results))
    with pytest.raises(plp.InputError, match="outside"):
        compiled(-point, evidence)


@pytest.mark.parametrize("name", ["func.jvp", "func.hessian"])
def test_a_compiled_derivative(name):
    point, (mist, formula) = chances(3).detach(), wet_layer("auto")
    compiled = torch.compile(lambda p: DERIVATIVES[name](mist, p), backend="aot_eager")
    assert_close(compiled(point), DERIVATIVES[name](formula, point))


def test_a_run_leaves_nothing_behind_for_the_next():
    layer = Layer(plp.compile(plp.parse("0.3::a. 0.5::b. q :- a, b."), "q"))
    with torch.inference_mode():
        first = layer(torch.tensor([[0.5, 0.5]]))
    later = [layer(torch.tensor([[0.5, chance]])) for chance in (1.0, 0.25)]
    assert [own.item() for own in (first, *later)] == [0.25, 0.5, 0.125]


def test_a_graph_outlives_its_layer():
    point = chances(6)
    loss = layer_of()(point).sum()
    gc.collect()
    assert torch.autograd.grad(loss, point)[0].any()


def test_some_inputs_in_any_order_and_any_batch_shape():
    layer, batch = layer_of(inputs=["link(b, a)", "sky(rain)"]), chances(2, 3, 2)
    link, rain = batch.unbind(-1)
    expected = 1 - (1 - 0.6 * rain) * (1 - 0.1 * link)
    assert_close(layer(batch)[..., layer.queries.index("wet(a)")], expected)
    assert torch.autograd.gradcheck(layer, batch)
    assert layer(batch.float()).dtype == torch.float32
    assert layer(batch[:0]).shape == (0, 3, 2)
    assert_close(copy.deepcopy(layer)(batch), layer(batch))
    assert_close(pickle.loads(pickle.dumps(layer))(batch), layer(batch))


@pytest.mark.parametrize("backend", ["auto", "jtree"])
def test_an_impossible_row_that_the_loss_leaves_out_does_no_harm(backend):
    layer = layer_of(backend)
    shared = chances(len(layer.inputs))
    logs = layer.evaluate(
        shared, observing(layer, {"sky(sun)": 1, "sky(rain)": 1}, {"sky(sun)": 1})
    ).log_evidence
    assert logs[0] == -math.inf
    assert torch.autograd.grad(logs[0], shared, retain_graph=True)[0].isnan().all()
    logs[1].backward()
    assert shared.grad.tolist() == pytest.approx([1 / shared[0].item()] + [0] * (len(shared) - 1))


def test_mistakes_are_named():
    with pytest.raises(plp.InputError, match="must have 6 entries"):
        layer_of()(torch.zeros(4, 5))
    with pytest.raises(plp.InputError, match="outside"):
        layer_of()(torch.full((6,), -0.5))
    with pytest.raises(plp.InputError, match=r"sum to 1.5, which is more than 1, for sky\(sun\)"):
        layer_of()(torch.full((6,), 0.75))
    with pytest.raises(plp.InputError, match="evidence must be 1, 0, or NaN for not observed, not 2"):
        layer_of()(chances(6), torch.tensor([0, 2, 1]))
    with pytest.raises(plp.InputError, match="snow names 0"):
        layer_of(inputs=["snow"])


def test_docstring_example():
    results = doctest.testmod(plp.torch)
    assert results.attempted and not results.failed


def test_plp_itself_never_imports_torch():
    code = "import sys, plp; plp.learn(plp.parse('t(_)::a.'), [{'a': True}]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
