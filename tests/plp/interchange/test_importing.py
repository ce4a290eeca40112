from fractions import Fraction

import pyagrum
import pytest

import plp
import plp.language.asking
from compile.errors import InputError, LimitError
from plp.interchange.exporting import to_bif
from plp.language.networks.importing import network_as_program
from tests.compile.graphical.support import example, subject
from tests.plp.interchange.readers import bif_marginals


@pytest.fixture
def path(tmp_path):
    return tmp_path / "network.bif"


def root(name, states, table):
    return (
        f"variable {name} {{ type discrete [ {states.count(',') + 1} ] {{ {states} }}; }}\n"
        f"probability ( {name} ) {{ table {table}; }}\n"
    )


def probabilities(program, **options):
    return {answer.query: answer.probability for answer in plp.query(program, **options).values()}


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_random_network_has_pyagrums_posteriors(seed, path):
    pyagrum.initRandom(seed)
    network = pyagrum.fastBN("A[3]->B->C[4]<-A; C->D{false|true}<-E{true|false}; B->F{Low|mid|HIGH}<-D")
    pyagrum.saveBN(network, str(path))
    marginals = bif_marginals(path.read_text(), path.parent, {"F": "Low"})
    found = probabilities(plp.load(path), evidence={"f('Low')": True})
    expected = {f"{name.lower()}({state})": p for name in "ABC" for state, p in marginals[name].items()}
    expected |= {
        "d": marginals["D"]["true"],
        "e": marginals["E"]["true"],
        "f('Low')": 1,
        "f(mid)": 0,
        "f('HIGH')": 0,
    }
    assert found == pytest.approx(expected, abs=1e-6)


def test_each_row_is_a_clause_and_parents_come_first(path):
    path.write_text(
        "variable Wet { type discrete [ 2 ] { false, true }; }\n"
        "probability ( Wet | Sky ) { (clear) 1, 0; (grey) 0.75, 0.25; (black) 0, 1; }\n"
        + root("Sky", "clear, grey, black", "0.5, 0.5, 0")
    )
    assert network_as_program(path) == (
        "% Sky\n0.5::sky(clear); 0.5::sky(grey).\n\n"
        "% Wet | Sky\n0.25::wet :- sky(grey).\nwet :- sky(black).\n\n"
        "query(wet).\nquery(sky(clear)). query(sky(grey)). query(sky(black)).\n"
    )
    assert "query" not in network_as_program(path, queries=False)


def test_state_names_survive(path):
    states = [
        "<5",
        "5-12",
        "12+",
        "Asy/Patch",
        "it's",
        "007",
        "7",
        "-1",
        "0.5",
        "not",
        "mod",
        "X",
        "x",
        "é",
        "a\\b",
        "%",
    ]
    path.write_text(root("v", ", ".join(states), "0.0625 " * 16), encoding="utf-8")
    program = plp.load(path)
    assert [str(head.args[0]) for head in program.clauses[0].heads] == states
    assert list(probabilities(program).values()) == [0.0625] * 16


def test_names_that_clash_or_are_reserved_stay_apart(path):
    names = ["A", "a", "a_2", "query", "number", "not", "table", '"two words"', "5x", "p", "Ünï"]
    booleans = ["true", "fail", "p__yes", "query__1", "Atom_X", "Atom_p_28_", "nl"]
    path.write_text(
        "".join(root(name, "yes, no", "0.25, 0.75") for name in names)
        + "".join(root(name, "true, false", "0.125, 0.875") for name in booleans),
        encoding="utf-8",
    )
    found = probabilities(plp.load(path))
    assert list(found.values()) == [0.25, 0.75] * len(names) + [0.125] * len(booleans)
    assert list(found)[:6:2] == ["a_3(yes)", "a(yes)", "a_2(yes)"]


def test_a_rounded_row_is_rescaled_to_sum_to_exactly_one(path):
    path.write_text(root("v", "a, b, c", "0.3333333, 0.3333333, 0.3333333"))
    found = probabilities(plp.load(path), exact=True).values()
    assert sum(found) == 1
    assert all(abs(probability - Fraction(1, 3)) < 1e-14 for probability in found)


def test_a_variable_that_is_never_true_is_still_defined(path):
    path.write_text(root("v", "true, false", "0, 1") + root("w", "only", "1"))
    assert probabilities(plp.load(path)) == {"v": 0, "w(only)": 1}


@pytest.mark.parametrize(
    "text",
    [
        example("basics/alarm"),
        example("graphical/garden").replace("evidence", "% evidence"),
        r"""0.1::at('New York', [1, 2.5]). 0.2::type. 0.3::a__b. 0.4::a(b). 0.5::'Q'(-1, f("s")).
        0.6::choice_1. 0.2::x; 0.3::y :- at(_, _), \+type.""",
    ],
)
def test_export_then_import_gives_back_the_atoms(text, path):
    path.write_text(to_bif(subject(text, whole=True)), encoding="utf-8")
    found = probabilities(plp.load(path))
    original = plp.language.asking.ask_everything(plp.parse(text))
    expected = {atom: p for atom, p in probabilities(original).items() if not atom.startswith("neighbor")}
    assert {atom: found[atom] for atom in expected} == pytest.approx(expected)


def test_an_exported_conjunction_comes_back_as_a_quoted_atom(path):
    path.write_text(to_bif(subject("0.5::a. 0.5::b. query((a, b)).")))
    assert probabilities(plp.load(path)) == {"a": 0.5, "b": 0.5, "'a,b'": 0.25}


def test_faults_are_plps_errors_with_their_place(path):
    path.write_text(root("v", "a, b", "0.5, 0.4"))
    with pytest.raises(InputError, match=r"network\.bif:2: v: .* sum to 0\.9"):
        plp.load(path)
    with pytest.raises(InputError, match="cannot read"):
        plp.load(path.with_name("missing.bif"))
    parents = [f"p{n}" for n in range(30)]
    path.write_text(
        "".join(root(name, "a, b", "0.5, 0.5") for name in parents)
        + "variable v { type discrete [ 1 ] { a }; }"
        + f"probability ( v | {' '.join(parents)} ) {{ default 1; }}"
    )
    with pytest.raises(LimitError, match="rows"):
        plp.load(path)
