"""The built-ins and the libraries: against ProbLog, or else against their meaning in Prolog."""

import pickle
import re
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import problog
import pytest
from problog.engine import DefaultEngine

import plp
from backends import planner
from plp.language.builtins import BUILTINS
from plp.language.libraries import IN_CLAUSES, exports
from plp.language.manual import table
from tests.plp.dialect import close_to, plp_answers, problog_answers


def imported(*libraries):
    return "".join(f":- use_module(library({library})). " for library in libraries)


def holds(goal, prelude=""):
    return plp_answers(f"{prelude} q :- {goal}. query(q).") == {"q": 1}


SALARIES = "0.5::pay(a,x,10). 0.4::pay(b,x,10). pay(c,y,7). 0.2::pay(d,y,1). "
CYCLE = "0.5::e(a,b). 0.6::e(b,a). 0.7::e(b,c). path(X,Y) :- e(X,Y). path(X,Y) :- e(X,Z), path(Z,Y). "


@pytest.mark.parametrize(
    "text",
    [
        "0.3::p(a). 0.2::p(b). 0.4::p(a). q(L) :- findall(X,p(X),L). query(q(_)). query(q([a|_])).",
        "0.3::p(1,a). 0.2::p(1,b). q(L) :- all(X,p(X,_),L). r(L) :- all_or_none(X,p(X,b),L). "
        "query(q(_)). query(r(_)).",
        SALARIES + "q(R) :- findall(G-L, (member(G,[x,y]), findall(P,pay(P,G,_),L)), R). query(q(_)).",
        SALARIES + "P::q :- findall(X,pay(X,_,_),L), length(L,N), P is N/4. evidence(q). query(pay(_,_,_)).",
        CYCLE + "q(L) :- all(Y,path(a,Y),L). query(q(_)).",
        "0.5::e(a,b). 0.5::e(b,c). f(X,Y) :- e(X,Y) ; f(Y,X). "
        "q(S) :- findall(Y,f(b,Y),L), sort(L,S). query(q(_)).",
        "0.3::a(1). 0.6::a(2). b :- a(_). q(X,P) :- subquery(a(X),P,[b]). evidence(a(2)). query(q(_,_)).",
        '0.3::a. P::b :- subquery(a,Q,[],"prob","sdd"), P is Q*Q. c(P) :- subquery(\\+b,P). query(c(_)).',
        imported("cut") + "0.5::r(1,a). r(5,c). r(3,d) :- z. 0.4::z. q(X,I) :- cut(r(X),I). query(q(_,_)).",
        imported("control")
        + "0.5::r(x,1). r(y,2). 0.3::a. q(V) :- cut(r(V),[x,y]), on_fail(a,V=2). query(q(_)).",
        imported("aggregate")
        + SALARIES
        + "t(G,sum<S>) :- pay(_,G,S). m(avg<S>) :- pay(_,_,S). query(t(_,_)). query(m(_)).",
        imported("aggregate") + SALARIES + "same(L,L). s:t(G,same<P>) :- pay(P,G,_). query(s:t(_,_)).",
        imported("collect") + SALARIES + "q(G,L) :- pay(P,G,_) => G/list(P,L). query(q(_,_)).",
        imported("scope")
        + "s:a. 0.4::s:b. t:c. z. u:X :- s:X ; t:X. query(u:_). query([t,s]:(b,c)). query(s:z).",
        imported("string")
        + "q(A,B,C) :- concat([a,'B c',1],A), join('-',[a,b],B), str2lst(ab,L), lst2str(L,C). "
        "query(q(_,_,_)).",
        imported("string") + 'query(str2int("12",_)).',
        "q(G,V) :- enum_groups([(a,1),(b,2),(a,3)],G,V). query(q(_,_)). query(nth1(1+1,[a,b],_)).",
        "f(A,B,C,S,T) :- T is S+A*B*C. query(foldl(f,[1,2],[3,4],[5,6],0,_)). "
        "query(scanl(f,[1],[3],[5],0,_)).",
        "a :- b, c. 0.3::d. q(B,P) :- clause(a,B,P) ; clause(d,B,P). query(q(_,_)).",
        "0.3::a(1). q(X,Y) :- possible(a(X)), sample_uniform1(k,[u,v],Y). query(q(_,_)).",
        "0.3::r(3). p(X) :- try_call(X > 2) ; r(X). q :- p(_) ; try_call(a < 1). query(p(3)). query(q).",
        "a. q :- try_call(b) ; \\+ try_call(a). 0.5::q. query(q).",
        "p(f(_),_). q :- subsumes_term(f(_),f(a)), \\+ subsumes_term(f(a),f(_)). query(p(_,1)). query(q).",
        "0.5::p(1). 0.5::p(2). 0.3::q. q :- p(1). evidence(p(_),false). query(q).",
        "among(X,[X|_]). among(X,[H|T]) :- X \\= H, among(X,T). query(among(_,[a,b])).",
        ":- X is 1+1, debugprint(X). a. query(a).",
    ],
)
def test_as_in_problog(text):
    text = imported("lists", "apply") + text
    expected = problog_answers(text)
    assert expected
    assert plp_answers(text) == close_to(expected)


def _defined_by_problog():
    names = set(DefaultEngine().get_builtins())
    for library in ("lists", "apply"):
        text = (Path(problog.__file__).with_name("library") / f"{library}.pl").read_text(encoding="utf-8")
        names |= set(re.findall(r"\w+/\d", text.partition("]).")[0]))
    pairs = (name.strip("'").rpartition("/") for name in names)
    return sorted((name.strip("'"), int(arity)) for name, _, arity in pairs if not name.startswith("_"))


def test_a_probability_on_a_goal_is_refused_even_where_unknown_goals_fail():
    with pytest.raises(plp.InputError, match="A probability belongs on a head"):
        plp_answers(":- unknown(fail). 0.3::b. a :- 0.3::b. query(a).")


def test_whatever_problog_defines_runs_or_is_refused_by_name():
    known = {*BUILTINS, *(predicate for library in IN_CLAUSES for predicate in exports(library))}
    missing = [predicate for predicate in _defined_by_problog() if predicate not in known]
    assert 20 < len(missing) < 35
    for name, arity in missing:
        goal = f"'{name}'({','.join('a' * arity)})" if arity else name
        with pytest.raises(plp.InputError, match=f"{re.escape(name)}'?/{arity} is not supported"):
            plp_answers(f":- unknown(fail). q :- {goal}. query(q).")


@pytest.mark.parametrize(
    "goal",
    [
        "X is 0.1+0.2, X = 0.3",
        "X is 100.1+200.2, X = 300.3",
        "X is 1.0e-20+2.0e-20, X = 3.0e-20",
        "X is 1-0.9999, X = 0.0001",
        "X is 1-0.9-0.1, X =:= 0",
        "X is 1.0e-16, X > 0, X == 1.0e-16",
        "X is 0.12345678901234567, X == 0.12345678901234567",
        "X is 1.0e-200*1.0e-100, X > 0",
        "X is inf+1, X > 1.0e308",
        "compound(-(1)), -(1) \\= -1, - 1 = -1, X is -(1), X = -1",
        "X = 2, between(-X,X,-2)",
        "select(b,[a,b,c],z,[a,z,c]), selectchk(X,[a,b],z,Y), X-Y == a-[z,b]",
        "list_to_set([1,2,3,4,5,6,7,8,9,10,11,1],S), numlist(1,11,S)",
        "functor(T,foo,2), T = foo(a,b)",
        "0.0 = -0.0",
        "append(X,[c],[a,b,c]), reverse(X,[b,a]), L = [y,Z], nth0(1,L,z), Z == z, permutation([1,2],[2,1])",
        "copy_term(f(X,X),f(1,Y)), Y == 1, var(X), f(X,_) =@= f(_,_)",
        "numbervars(f(A,B,A),T), ground(T), varnumbers(T,U), U =@= f(A,B,A)",
        "groupby([[a,1],[a,2],[b,3]],[[a,[[2],[1]]],[b,[[3]]]]), zip([1],[a],[(1,a)]), make_list(2,x,[x,x])",
        "findall(P,sub_list([a,b,c],_,2,_,P),[[a,b],[b,c]])",
    ],
)
def test_what_holds(goal):
    assert holds(goal)


@pytest.mark.parametrize(
    "expression", ["1.0e308*10", "1.0e308+1.0e308", "-1.0e308/0.01", "exp(1000)", "1e999"]
)
def test_overflow_is_an_error(expression):
    with pytest.raises(plp.InputError, match="too large for a float"):
        holds(f"_ is {expression}")


def test_a_tiny_computed_probability_keeps_its_digits():
    assert plp_answers("P::q :- P is 1.0e-16/3. query(q).")["q"] == pytest.approx(1e-16 / 3, rel=1e-10, abs=0)


def test_a_program_with_a_long_list_can_be_pickled():
    program = plp.parse(
        f"0.5::q(X) :- nth0(4999, {[*range(5000)]}, X), append([{'X,' * 2000}X], [], _). query(q(_))."
    )
    assert plp.query(pickle.loads(pickle.dumps(program)))["q(4999)"].probability == 0.5


def test_an_import_under_a_new_name_reaches_the_library():
    prelude = ":- unknown(fail). :- use_module(library(lists), [member/2 as among]). member(x,y)."
    assert holds("among(b,[a,b]), member(x,y), \\+ member(a,[a])", prelude)


def test_a_library_is_not_misled_by_the_programs_own_definitions():
    assert holds("select_uniform(i,[a],a,_), prefix([1],[1,2])", "length(_,0). append(_,_,nothing).")


def test_a_module_keeps_its_private_predicates(tmp_path):
    (tmp_path / "shop.pl").write_text(":- module(shop, [open/0]). open :- helper. 0.3::helper.")
    main = tmp_path / "main.pl"
    main.write_text(":- use_module(shop, [open/0 as trading]). 0.5::helper. query(trading). query(helper).")
    answers = plp.query(plp.load(main), exact=True)
    assert (answers["trading"].probability, answers["helper"].probability) == (Fraction(3, 10), 0.5)


def test_a_library_that_is_not_imported_is_named():
    with pytest.raises(plp.InputError, match=r"use_module\(library\(aggregate\)\)"):
        plp_answers("p(1). t(sum<X>) :- p(X). query(t(_)).")
    with pytest.warns(plp.PlpWarning, match="its library is not imported"):
        assert plp.query(plp.parse(":- unknown(fail). q :- sum([1],_)."), "q")["q"].probability == 0


def test_a_comparison_of_unbound_variables_warns():
    with pytest.warns(plp.PlpWarning, match="X is unbound when .= is reached"):
        assert plp.query(plp.parse("p(1). p(2). q :- X \\= 1, p(X)."), "q")["q"].probability == 0


def test_grammar_rules_and_operators():
    text = """
        :- op(700, xfx, ===>). :- op(200, xf, times). :- op(650, fy, say).
        0.5::(say X ===> 2 times) :- X = a.
        0.4::s --> [a], s, { say a ===> _ times }.
        0.6::s --> \\+ [a], ( [b] -> [] ; call(end) ).
        end([], []).
        query(phrase(s, [a,a])). query(s([b,c], _)).
    """
    assert plp_answers(text) == close_to({"phrase(s,[a, a])": 0.4 * 0.4 * 0.6 * 0.5, "s([b, c],[c])": 0.6})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (":- op(2000, xfx, a).", "from 0 to 1200"),
        (":- op(200, xxx, a).", "kind is one of"),
        (":- op(200, xfx, ',').", "cannot be changed"),
        ('s --> "abc".', "write a list of atoms"),
        ("t(sum<X>, a) :- p(X).", "last argument"),
        (":- use_module(library(lists), [member as among]).", "renames nothing"),
        ("q :- findall(X,true,abc).", "abc is not a list"),
        ("a(1). a(L) :- findall(X,a(X),L). q :- a(_).", "cycle cannot pass through findall"),
        ("q :- subquery(q,_).", "depends on itself"),
        ("0.5::a. q :- subquery(a,_,[a,\\+a]).", "probability 0"),
        ("0.5::a(1). q :- subquery(a(1),_,[a(_)]).", "ground literals"),
        ('a. q :- subquery(a,_,[],"symbolic","sdd").', "semiring"),
        ("q :- error('no ', luck).", "no luck"),
        ("q :- recorda(k,v).", "order of execution"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(plp.InputError, match=words) as caught:
        plp_answers(text + " query(q).")
    assert caught.value.location.line == 1


def test_a_subquery_is_compiled_once_for_many_lists_of_evidence(monkeypatch):
    built, build = [], planner.build
    monkeypatch.setattr(planner, "build", lambda *args: built.append(1) or build(*args))
    text = """
        0.5::cause. 0.8::sign(I) :- cause, between(1,4,I). 0.1::sign(I) :- between(1,4,I).
        seen(I,sign(I)). seen(I,\\+sign(I)).
        P::belief(Signs) :- maplist(seen,[1,2,3,4],Signs), subquery(cause,P,Signs).
        query(belief(_)).
    """
    answers = plp_answers(text)
    assert len(answers) == 16
    assert answers["belief([sign(1), sign(2), sign(3), sign(4)])"] == pytest.approx(
        0.82**4 / (0.82**4 + 0.1**4)
    )
    assert len(built) == 1


def test_tables_of_a_database(tmp_path):
    (tmp_path / "roads.csv").write_text(
        "\ufefffrom,to,p\r\nGhent, Le Havre,1\r\n\r\nLe Havre,x,0.5\r\n", newline=""
    )
    with closing(sqlite3.connect(database := tmp_path / "my #1.db")) as connection, connection:
        connection.execute('CREATE TABLE "open" (town TEXT, p REAL)')
        connection.execute("INSERT INTO open VALUES ('x', 0.2)")
        connection.execute("CREATE TABLE shut (town TEXT)")
    before = database.read_bytes()
    (tmp_path / "main.pl").write_text(
        ":- use_module(library(db)). :- csv_load('roads.csv', 'road'). :- sqlite_load('my #1.db').\n"
        "P::e(A,B) :- road(A,B,P). P::q :- e('Ghent',M), e(M,T), open(T,P), \\+shut(T). query(q)."
    )
    assert plp.query(plp.load(tmp_path / "main.pl"))["q"].probability == pytest.approx(0.1)
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("directive", "content", "words"),
    [
        ("csv_load('f',t)", "a,b\n1,2,3\n", "f:2:1: error: this row has a cell under no heading"),
        ("csv_load('f',t)", "a\n1\nNA\n", "starts with numbers, and has 'NA'"),
        ("csv_load('f',t)", "", "empty"),
        ("sqlite_load('f')", "no database, but long enough to be taken for one" * 9, "as an SQLite database"),
        ("sqlite_load('missing')", "", "cannot read"),
    ],
)
def test_faulty_databases(directive, content, words, tmp_path):
    (tmp_path / "f").write_text(content)
    (tmp_path / "main.pl").write_text(f":- {directive}.")
    with pytest.raises(plp.InputError, match=words):
        plp.load(tmp_path / "main.pl")
    assert not (tmp_path / "missing").exists()


def test_the_manual_has_the_table_of_the_registry():
    manual = Path(__file__).parents[3] / "docs/reference/builtins.md"
    assert table() in manual.read_text(encoding="utf-8"), "print it with python -m plp.language.manual"


def test_lambdas():
    text = """0.5::on(1). 0.2::on(2). all :- maplist([X]>>on(X), [1,2]).
        scaled(L) :- K = 3, maplist([X,Y]>>(Y is K*X), [1,2], L).
        alike(L,V) :- member(L, [[1,1],[1,2]]), maplist(V/[X]>>(X = V), L).
        next(Y) :- call([X]>>plus(X), 1, 2, Y).
        query(all). query(scaled(_)). query(alike(_,_)). query(next(_))."""
    expected = {"all": 0.1, "scaled([3, 6])": 1, "alike([1, 1],1)": 1, "next(3)": 1}
    assert {name: answer.probability for name, answer in plp.query(plp.parse(text)).items()} == expected
    with pytest.raises(plp.InputError, match="more parameters than arguments"):
        plp.query(plp.parse("a :- call([X,Y]>>(X = Y), 1)."), "a")
