import json
from fractions import Fraction as F

import pytest

import bn
from tests.bn.generate import SEEDS, sample

VARIABLES = {"A": ["a0", "a1"], "B": ["b0", "b1"]}
ROOT = {"node": "A", "masses": [{"set": ["a0"], "mass": 1}]}
ROW = {"given": ["a0"], "masses": [{"set": ["b0"], "mass": 1}]}


def document(*families, **more):
    return json.dumps({"variables": VARIABLES, "families": families, **more})


def focal(members=(("a0", "b0"),), mass=1):
    return {"masses": [{"set": members, "mass": mass}]}


def test_every_form_is_written_without_loss():
    for seed in SEEDS:
        network = sample(seed).network
        text = bn.dumps(network)
        assert bn.loads(text) == network
        assert bn.dumps(bn.loads(text)) == text


def test_a_lone_assignment_keeps_its_text_and_all_its_digits(tmp_path):
    tiny = F(1, 3**10_000)
    variables = {"edge(a,b)": ["true", "false"], "set": ['"é"', "\\"]}
    m = bn.BasicAssignment(variables, [(("true", "\\"), tiny), (..., 1 - tiny)], "two\nlines")
    bn.save(m, tmp_path / "m.json")
    again = bn.load(tmp_path / "m.json")
    assert (again, again.about, again.variables) == (m, m.about, m.variables)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (focal(mass=0.9), "the masses sum to 0.9, not 1"),
        (focal(mass=-1), "focal set 1: the mass -1 is negative"),
        (focal(mass="1/0"), "a mass is a number"),
        (focal(mass=True), "a mass is a number"),
        (focal(mass=float("nan")), "a mass is a number"),
        (focal([]), "focal set 1: it is empty"),
        (focal([["a0", "b9"]]), "unknown value of B: 'b9'"),
        (focal([["a0", 0]]), "a value of B is a string in quotes, not 0"),
        (focal([["b0"]]), r"has length 1, not 2: it needs one value for each of \(A, B\)"),
        ({**focal(), "parents": ["Z"]}, "unknown variable 'Z'"),
        ({**focal(), "parents": ["A", "A"]}, "listed twice"),
        ({**focal(), "parents": ["B"]}, "cycle: B -> B"),
        ({**focal(), "parent": ["A"]}, "unknown key 'parent'"),
        ({**focal(), "rows": []}, "unknown key 'masses'"),
        ({"rows": [ROW]}, r"there is no row for \(A=a1\)"),
        ({"rows": [ROW, ROW]}, r"row \(A=a0\): it is given twice"),
        ({"rows": [], "expansion": "box"}, "unknown expansion 'box'"),
        ({"relation": [["a0", "b0"]]}, r"allows no value for \(A=a1\)"),
        ({"relation": [["a0", "b0"], ["a1", "b0"]], "mass": 2}, "from 0 to 1"),
    ],
)
def test_a_bad_family_is_refused_with_its_node_and_cause(family, message):
    with pytest.raises(bn.BeliefError, match=f"^node B: .*{message}"):
        bn.loads(document(ROOT, {"node": "B", "parents": ["A"], **family}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n,", "line 2, column 1: not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "must be an object"),
        ('{"variables": {}, "variables": {}}', "appears twice"),
        ('{"variables": {"A": ["a", "a"]}, "masses": []}', "variable A: the value 'a' is listed twice"),
        (document(version=3), "version is 3"),
        (document(masses=[]), 'either "families"'),
        (document(ROOT), "node B: it has no family"),
        (document(ROOT, ROOT), "node A: it has two families"),
        (
            document(
                {"node": "A", "parents": ["B"], **focal([["b0", "a0"]])},
                {"node": "B", "parents": ["A"], **focal()},
            ),
            "cycle: A -> B -> A",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(bn.BeliefError, match=message):
        bn.loads(text)


def test_a_value_of_the_wrong_type_anywhere_is_an_error_of_ours():
    rows = {"node": "B", "parents": ["A"], "rows": [ROW, {**ROW, "given": ["a1"]}], "expansion": "boxed"}
    relation = {"node": "B", "parents": ["A"], "relation": [["a0", "b0"], ["a1", "b0"]], "mass": 1}
    for text in document(ROOT, rows), document(ROOT, relation), document({"nodes": ["A", "B"], **focal()}):
        tree = json.loads(text)
        pending = [tree]
        for holder in pending:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                good = holder[key]
                for holder[key] in None, 2.5, "", [[[]]], {"?": []}:
                    with pytest.raises(bn.BeliefError):
                        bn.loads(json.dumps(tree))
                holder[key] = good
                pending += [good] if isinstance(good, dict | list) else []


def test_an_unknown_key_at_the_top_is_passed_over_with_a_warning():
    with pytest.warns(bn.BeliefWarning, match="'author'"):
        bn.loads(document({"nodes": ["A", "B"], **focal()}, author="me"))
