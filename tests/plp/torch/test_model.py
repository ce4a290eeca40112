"""Programs in DeepProbLog's syntax, against sums over every assignment that are written in PyTorch."""

import copy
import doctest
import math
import pickle
import runpy
import warnings
from fractions import Fraction
from itertools import permutations, product
from pathlib import Path

import pytest

import plp

torch = pytest.importorskip("torch")
from torch.testing import assert_close  # noqa: E402

from plp.torch import Label, Model, results  # noqa: E402
from plp.torch import model as model_module  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::plp.PlpWarning", "ignore::DeprecationWarning")

DIGITS = """
nn(reader,[Image],Digit,[0,1,2])::digit(Image,Digit).
add(A,B,Sum) :- digit(A,X), digit(B,Y), Sum is X+Y.
value([],N,N).
value([I|Is],Before,N) :- digit(I,D), Next is 3*Before+D, value(Is,Next,N).
add_all(As,Bs,Sum) :- value(As,0,X), value(Bs,0,Y), Sum is X+Y.
"""
WIDTH = 4


class Classifier(torch.nn.Module):
    """It notes how many rows each call has."""

    def __init__(self, classes, inputs=1):
        super().__init__()
        self.linear, self.calls = torch.nn.Linear(inputs * WIDTH, classes, dtype=float), []

    def forward(self, *images):
        self.calls.append(len(images[0]))
        return self.linear(torch.cat(images, dim=-1)).softmax(-1)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def compiled(monkeypatch):
    """The goals that have been compiled."""
    goals, shape = [], model_module.Shape
    monkeypatch.setattr(model_module, "Shape", lambda *args: goals.append(args[1]) or shape(*args))
    return goals


def images(*shape):
    return torch.randn(*shape, WIDTH, dtype=float)


def model_of(text, **networks):
    return Model(plp.parse(text), networks)


def chance(distributions, holds):
    """The sum over every assignment of classes for which it holds."""
    worlds = product(*(range(len(own)) for own in distributions))
    terms = (math.prod(p[n] for p, n in zip(distributions, w, strict=True)) for w in worlds if holds(*w))
    return sum(terms, torch.zeros((), dtype=float))


def assert_same(found, expected, module):
    """In their values, and in their gradients."""
    expected = torch.stack(expected) if isinstance(expected, list) else expected
    assert_close(found, expected)
    weights, parameters = torch.rand_like(found), list(module.parameters())
    assert_close(*(torch.autograd.grad(own, parameters, weights) for own in (found, expected)))


@pytest.mark.parametrize("backend", ["auto", "sdd", "jtree"])
def test_addition_is_compiled_once_and_its_network_runs_once(backend, compiled):
    reader, left, right, sums = Classifier(3), images(6), images(6), torch.arange(6)
    model = Model(plp.parse(DIGITS), {"reader": reader}, backend=backend)
    model("add(A,B,S)", A=right[:2], B=left[:2], S=[1, 2])
    found = model("add(A,B,S)", A=left, B=right, S=sums)
    assert (len(compiled), reader.calls) == (1, [4, 12])
    pairs = zip(reader(left), reader(right), strict=True)
    assert_same(found, [chance(pair, lambda a, b, n=n: a + b == n) for n, pair in enumerate(pairs)], model)
    assert_close(model("add(A,B,S)", A=left, B=right, S=sums, log=True), found.log())


@pytest.mark.parametrize(("most_rules", "shapes"), [(results.MOST_RULES, 3), (0, 4)])
def test_numbers_of_several_lengths_in_one_batch(most_rules, shapes, compiled, monkeypatch):
    monkeypatch.setattr(results, "MOST_RULES", most_rules)
    model, lengths, sums = model_of(DIGITS, reader=(reader := Classifier(3))), [2, 1, 3, 2], [7, 2, 30, 9]
    rows = [images(2, length) for length in lengths]
    found = model("add_all(A,B,S)", A=[list(a) for a, _ in rows], B=[list(b) for _, b in rows], S=sums)
    assert (len(compiled), reader.calls) == (shapes, [16])

    def total(digits):
        half = len(digits) // 2
        return sum(int("".join(map(str, part)), 3) for part in (digits[:half], digits[half:]))

    pairs = zip(rows, sums, strict=True)
    expected = [chance(reader(row.flatten(0, 1)), lambda *ds, s=s: total(ds) == s) for row, s in pairs]
    assert_same(found, expected, model)


def test_one_image_is_one_digit_and_two_variables_are_two():
    model, batch = model_of(DIGITS, reader=(reader := Classifier(3))), images(2)
    assert_close(model("add(A,A,2)", A=batch), reader(batch)[:, 1])
    assert_close(model("add(A,B,0)", A=batch, B=batch), reader(batch)[:, 0] ** 2)
    assert_close(model(["digit(A,0)", "add(A,A,4)"], A=batch), reader(batch)[[0, 1], [0, 2]])


def test_all_the_answers():
    model, rows = model_of(DIGITS, reader=(reader := Classifier(3))), [list(images(1)), list(images(2))]
    values, found = model.answers("value(Is,0,N)", Is=rows)
    assert values == list(range(9))
    assert_close(found[0], torch.cat([reader(rows[0][0]), torch.zeros(6)]))
    assert_close(found[1], torch.outer(*map(reader, rows[1])).flatten())
    assert model.answers("digit(A,X), Y is X+1", A=images(1)).values == [(0, 1), (1, 2), (2, 3)]


SORTING = """
nn(judge,[X,Y],Order,[keep,swap])::order(X,Y,Order).
insert(X,[],[X]).
insert(X,[Y|T],[X,Y|T]) :- order(X,Y,keep).
insert(X,[Y|T],[Y|U]) :- order(X,Y,swap), insert(X,T,U).
sorted([],[]).
sorted([X|T],S) :- sorted(T,U), insert(X,U,S).
"""


def chance_of_order(items, result, judge):
    """An insertion sort has one way to each order, and compares no pair twice."""
    total = 1
    for start, item in enumerate(items):
        later = [other for other in result if other in items[start:]]
        for other in later[: later.index(item)]:
            total = total * judge(item, other)[1]
        for other in later[later.index(item) + 1 :][:1]:
            total = total * judge(item, other)[0]
    return total


def test_sorting_numbers_that_a_network_compares():
    table, calls = torch.nn.Embedding(25, 2, dtype=float), []

    def judge(x, y):
        calls.append(x)
        return table(torch.as_tensor(5 * x + y)).softmax(-1)

    lists, orders = [[3, 1, 4, 2], [2, 0], [3, 1, 4, 2]], [[1, 2, 3, 4], [0, 2], [4, 3, 1, 2]]
    found = model_of(SORTING, judge=judge)("sorted(L,S)", L=lists, S=orders)
    assert len(calls) == 1
    assert_same(found, [chance_of_order(*pair, judge) for pair in zip(lists, orders, strict=True)], table)


def test_sorting_images():
    model, batch = model_of(SORTING, judge=(judge := Classifier(2, inputs=2))), images(6, 3)
    orders = list(permutations("ABC"))
    goals = [f"sorted([A,B,C],[{','.join(order)}])" for order in orders]
    found = model(goals, **dict(zip("ABC", batch.unbind(1), strict=True)))
    rows = [dict(zip("ABC", row, strict=True)) for row in batch]
    pairs = zip(orders, rows, strict=True)
    expected = [chance_of_order("ABC", o, lambda x, y, row=row: judge(row[x], row[y])) for o, row in pairs]
    assert_same(found, expected, model)


def test_formulas():
    text = """
    nn(numbers,[I],N,[0,1,2])::numeral(I,N). nn(signs,[I],S,[+,-,*,/])::sign(I,S).
    formula([I|Is],V) :- numeral(I,N), rest(Is,0,N,V).
    rest([],Sum,Term,V) :- V is Sum+Term.
    rest([O,I|Is],S,T,V) :- sign(O,Sign), numeral(I,N), step(Sign,N,S,T,S2,T2), rest(Is,S2,T2,V).
    step(+,N,S,T,S2,N) :- S2 is S+T.          step(*,N,S,T,S,T2) :- T2 is T*N.
    step(-,N,S,T,S2,M) :- S2 is S+T, M is -N. step(/,N,S,T,S,T2) :- N > 0, T2 is T/N.
    equals(Is,Result) :- formula(Is,V), V =:= Result.
    """
    model = model_of(text, numbers=(numbers := Classifier(3)), signs=(signs := Classifier(4)))
    rows, values = [list(images(length)) for length in (5, 3, 5)], [1.5, 2, -1]

    def value(classes):
        parts = ["+-*/"[n] if place % 2 else f"F({n})" for place, n in enumerate(classes)]
        return None if "/F(0)" in (formula := "".join(parts)) else eval(formula, {"F": Fraction})

    expected = [
        chance([(numbers, signs)[n % 2](image) for n, image in enumerate(row)], lambda *c, v=v: value(c) == v)
        for row, v in zip(rows, values, strict=True)
    ]
    assert_same(model("equals(Is,V)", Is=rows, V=values), expected, model)


KIN = {"grandparent": 2, "parent": 1, "sibling": 0, "child": -1, "grandchild": -2}  # the generations between
KINSHIP = f"nn(reader,[Text],R,[{','.join(KIN)}])::says(Text,R). " + " ".join(
    f"then({a},{b},{c})." for a, b, c in product(KIN, repeat=3) if KIN[a] + KIN[b] == KIN[c]
)


def test_kinship_over_ten_hops():
    text = f"{KINSHIP} kin([S],R) :- says(S,R). kin([S|Ss],R) :- says(S,A), kin(Ss,B), then(A,B,R)."
    model, stories = model_of(text, reader=(reader := Classifier(5))), images(5, 10)
    steps = torch.tensor([[[a + b == c for c in KIN.values()] for b in KIN.values()] for a in KIN.values()])
    *earlier, expected = reader(stories).unbind(1)
    for hop in reversed(earlier):
        expected = torch.einsum("na,nb,abc->nc", hop, expected, steps.double())
    assert_same(model("kin(Ss,R)", Ss=list(map(list, stories)), R=list(KIN)), expected.diagonal(), model)


def test_kinship_by_any_bracketing_of_ten_hops():
    """Every sequence is listed, so the network allows two relations for each hop."""
    text = f"""{KINSHIP} kin(Ss,X,Y,R) :- Y is X+1, nth0(X,Ss,S), says(S,R).
        kin(Ss,X,Z,R) :- L is X+1, H is Z-1, between(L,H,Y), kin(Ss,X,Y,A), kin(Ss,Y,Z,B), then(A,B,R)."""
    allowed = torch.rand(10, 5).argsort()[:, :2]
    hops = torch.zeros(10, 5, dtype=float).scatter(1, allowed, torch.rand(10, 2, dtype=float).softmax(-1))

    def is_sibling(*picks):
        steps = [2 - allowed[hop, pick].item() for hop, pick in enumerate(picks)]
        spans = {(x, x + 1) for x in range(10)}
        for length in range(2, 11):
            for x, z in zip(range(11), range(length, 11), strict=False):
                if abs(sum(steps[x:z])) <= 2 and any({(x, y), (y, z)} <= spans for y in range(x, z)):
                    spans.add((x, z))
        return (0, 10) in spans and not sum(steps)

    found = model_of(text, reader=lambda same: same)("kin(Ss,0,10,sibling)", Ss=[list(hops)])
    assert found > 0
    assert_close(found[0], chance(hops.gather(1, allowed), is_sibling))


def test_neural_facts_embeddings_and_tensors_as_labels():
    text = """
    nn(encoder,[Word],Vector)::embed(Word,Vector). nn(spotter,[Image,Vector])::shows(Image,Vector).
    P::chance(P).
    either(Image,Weight) :- member(Word,[cat,"dog"]), embed(Word,V), shows(Image,V), chance(Weight).
    close(Image) :- embed(cat,V), similarity(Image,V,P), chance(P).
    """
    words, table, spotter = [], torch.nn.Embedding(2, WIDTH, dtype=float), Classifier(2, inputs=2)
    model = model_of(
        text,
        encoder=lambda own: words.append(own) or table(torch.tensor([word != "cat" for word in own]).long()),
        spotter=lambda *inputs: spotter(*inputs)[:, 0],
        similarity=lambda a, b: (a * b).sum(-1).sigmoid(),
    )
    batch, weights = images(3), torch.rand(3, 1, dtype=float)
    found = model("either(I,W)", I=batch, W=weights)
    assert len(words) == 1 and sorted(words[0]) == ["cat", "dog"]
    cat, dog = (spotter(batch, row.expand(3, -1))[:, 1] for row in table.weight)
    assert_same(found, (1 - cat * dog) * weights[:, 0], torch.nn.ModuleList([table, spotter]))
    assert_same(model("close(I)", I=batch), (batch @ table.weight[0]).sigmoid(), table)


@pytest.mark.parametrize(("facts", "shapes"), [("", 2), ("first(I) :- add(I,tensor(train(0)),0).", 3)])
def test_tensors_from_sources(facts, shapes, compiled):
    reader, train = Classifier(3), images(3)
    model = Model(plp.parse(DIGITS + facts), {"reader": reader}, tensors={"train": train})
    goals = [f"add(tensor(train({a})),tensor(train({b})),0)" for a, b in [(0, 1), (2, 0), (1, 1)]]
    found, zero = model(goals), reader(train)[:, 0]
    assert_same(found, [zero[0] * zero[1], zero[2] * zero[0], zero[1]], model)
    assert len(compiled) == shapes
    if facts:
        assert_close(model("first(tensor(train(0)))"), reader(train[:1])[:, 0])
    with pytest.raises(plp.InputError, match=r"tensor\(train\(3\)\) is not in its source"):
        model("digit(tensor(train(3)),0)")
    with pytest.raises(plp.InputError, match=r"tensor\(test\(0\)\) has no source"):
        model("digit(tensor(test(0)),0)")


def test_t_labels_start_where_they_say_and_are_learned():
    model = model_of("""t(0.2)::noisy. t(_)::die(1); t(_)::die(2); 0.5::die(3).
        t(_,C)::heads(C) :- member(C,[a,b]). t(1/4)::suit(red); t(3/4)::suit(black). t(_)::on(_).""")
    starts = {"noisy": 0.2, "die(1)": 0.25, "die(2)": 0.25, "suit(red)": 0.25, "suit(black)": 0.75}
    starts |= {"heads(a)": 0.5, "heads(b)": 0.5, "on(_)": 0.5}
    assert {label.head: label.probability for label in model.labels()} == pytest.approx(starts)
    assert model.labels()[0] == Label("noisy", 1, pytest.approx(0.2))
    targets = {"noisy": 0.7, "die(1)": 0.1, "heads(a)": 0.9, "heads(b)": 0.3, "suit(red)": 0.6}
    targets["on(1), on(2)"] = 0.64
    optimiser = torch.optim.LBFGS(model.parameters(), max_iter=50, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        (error := (model(list(targets)) - torch.tensor([*targets.values()])).square().sum()).backward()
        return error

    optimiser.step(loss)
    del targets["on(1), on(2)"]
    targets |= {"die(2)": 0.4, "suit(black)": 0.4, "on(_)": 0.8}
    assert {label.head: label.probability for label in model.labels()} == pytest.approx(targets, abs=1e-3)


def test_negation_evidence_and_a_label_beside_a_network():
    text = f"""{DIGITS} t(0.3)::smudged. 0.5::dark. evidence(seen). seen :- smudged ; dark.
        legible(I) :- \\+smudged, \\+digit(I,0)."""
    model, batch = model_of(text, reader=(reader := Classifier(3))).double(), images(2)
    smudged = model.learned()[0, 0]
    expected = (1 - reader(batch)[:, 0]) * (1 - smudged) / (1 + smudged)
    assert_same(model("legible(I)", I=batch), expected, model)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("r(I,V) :- digit(I,D), V is D+1.", [0, 1 / 3, 0]),
        ("r(I,V) :- digit(I,D), V \\= D.", [2 / 3, 2 / 3, 1]),
        ("r(I,V) :- digit(I,D), s(D,V). s(0,1). s(1,_).", [1 / 3, 2 / 3, 1 / 3]),
        ("r(I,V) :- digit(I,D), s(D,V). s(0,1). s(1,0). \\+s(_,V) :- V == 0.", [0, 1 / 3, 0]),
        ("r(I,0) :- digit(I,0). r(I,2) :- digit(I,D), 1/D > 0.", [1 / 3, 0, 0]),
    ],
)
def test_a_result_is_left_open_only_where_that_changes_nothing(rules, expected):
    warnings.filterwarnings("ignore", ".*the program gives 1, and not 1.0")
    model = model_of(DIGITS + rules, reader=torch.nn.Softmax(-1))
    assert_close(model("r(I,V)", I=torch.zeros(3, 3), V=[0, 1, 1.0]), torch.tensor(expected))


def test_logarithms_do_not_underflow():
    text = f"{DIGITS} zeros([]). zeros([I|Is]) :- digit(I,0), zeros(Is)."
    scores = torch.tensor([[-60.0, 0, -200]] * 30, requires_grad=True)
    found = model_of(text, reader=torch.nn.Softmax(-1))("zeros(Is)", Is=[list(scores)], log=True)
    assert found.item() == pytest.approx(-1800)
    assert_close(torch.autograd.grad(found, scores)[0], torch.tensor([[1.0, -1, 0]] * 30))


def test_second_derivatives_compiling_and_copies():
    model, batch = model_of(DIGITS + "t(_)::a.", reader=Classifier(3)).double(), images(2).requires_grad_()

    def run(own, module=model):
        return module("add(A,B,S)", A=own, B=own.flip(0), S=[1, 2], log=True)

    assert torch.autograd.gradgradcheck(run, batch)
    assert_close(torch.compile(run, backend="aot_eager")(batch), run(batch))
    for other in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert_close(run(batch, other), run(batch))
    assert list(model.state_dict()) == [
        *(f"networks.reader.linear.{name}" for name in ("weight", "bias")),
        "learned.logits",
    ]
    assert model("add(A,B,S)", A=batch[:0], B=batch[:0], S=[]).shape == (0,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nn(other,[X])::a(X).", "not given\n(?s:.*)The networks are: reader"),
        ("nn(reader,x)::a.", "must be nn"),
        ("nn(reader,[X],Y,Z)::a(X,Y,Z).", "a list of ground values"),
        ("nn(reader,[X],1,[0,1])::a(X).", "a variable for its output"),
        ("nn(reader,[X],Y,[0,1])::a(X,Y); 0.1::b.", "cannot share"),
    ],
)
def test_a_wrong_label_is_named(text, message):
    with pytest.raises(plp.InputError, match=f":1:1: (?s:.*){message}"):
        model_of(text, reader=Classifier(2))


@pytest.mark.parametrize(
    ("reader", "values", "message"),
    [
        (Classifier(4), {}, "gives 4 numbers for an input, and its label needs 3"),
        (lambda x: x[:, :3] - 9, {}, "end it with a softmax"),
        (lambda x: torch.full((len(x), 3), 0.1), {}, "less than 1"),
        (
            lambda x: x[0],
            {"A": images(3), "B": images(3)},
            r"each of 6 inputs, not the shape \(4,\)",
        ),
        (Classifier(3), {"S": [1, 2, 3]}, "rows differ: 2 for A, 2 for B, 3 for S"),
        (Classifier(3), {"T": 1}, "no goal has a variable T"),
    ],
)
def test_a_wrong_call_is_named(reader, values, message):
    with pytest.raises(plp.InputError, match=message):
        model_of(DIGITS, reader=reader)("add(A,B,S)", **{"A": images(2), "B": images(2), "S": 1} | values)


def test_values_of_the_wrong_kind():
    model = model_of(DIGITS, reader=Classifier(3))
    with pytest.warns(plp.PlpWarning, match="depends on none of its tensors"):
        model("value(Is,0,1)", Is=images(2, 2))
    with pytest.warns(plp.PlpWarning, match="gives 2, and not 2.0"):
        model("digit(I,N)", I=images(1), N=torch.tensor([2.0]))
    with pytest.raises(plp.InputError, match="N has no value"):
        model("digit(I,N)", I=images(2))


def test_docstring_example():
    outcome = doctest.testmod(model_module)
    assert outcome.attempted and not outcome.failed


def test_digits_are_learned_from_their_sums():
    example = runpy.run_path(str(Path(__file__).parents[3] / "programs/learning/digits.py"))
    assert example["train"](epochs=15) > 0.85
