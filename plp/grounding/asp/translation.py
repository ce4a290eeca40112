"""An answer-set program in clingo's own language.

A probabilistic rule becomes a choice rule over `OUTCOME` atoms, and a question derives an `ASKED` atom for
each of its instances. Both hold the number of their statement, so they can be read back after grounding.

clingo drops the rules of an atom that it finds to be a fact, and tells no rule's origin. A `MARK` in the body
of each rule for an uncertain predicate prevents the first, and names its statement.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from compile.errors import InputError
from plp.grounding.asp.ratios import as_sums
from plp.language.asp.dependencies import Outline, shapes, uncertain_rules
from plp.language.asp.forms import Plain, Probabilistic, Question, Statement, Statistical
from plp.language.asp.gringo import HIDDEN, Piece
from plp.language.asp.labels import needed_by
from plp.language.asp.text import (
    IDENTIFIER,
    global_variables,
    head_and_body,
    signatures,
    variables,
    with_named_variables,
)
from plp.language.terms import Indicator

OUTCOME = f"{HIDDEN}outcome"  # (statement, index of the head, its name, the head, variables, labels' names)
ASKED = f"{HIDDEN}asked"  # (statement, atoms of the goal, atoms that are given)
MARK = f"{HIDDEN}mark"  # (statement)

_CONSTANT = re.compile(rf"#const\s+({IDENTIFIER})\s*=\s*(-?\d+)\s*\.\s*")
_CONDITION = re.compile(r":(?!-)")
_ASSIGNMENT = re.compile(r"\}\s*==?\s*_*[A-Z]|=\s*#(?:count|sum)")


def translate(statements: Sequence[Statement], with_marks: bool = False) -> Iterator[Piece]:
    outline, constants, derived = Outline(statements), _constants(statements), set[Indicator]()
    _refuse_recursive_conditional_heads(statements, outline)
    marked = uncertain_rules(statements) if with_marks else set()
    for number, statement in enumerate(statements):
        match statement:
            case Plain(text, location):
                rewritten = _as_sums(statement, constants, outline)
                text = _marked(number, rewritten or text) if number in marked else rewritten or text
                yield Piece(text, location, is_aligned=not rewritten)
            case Probabilistic():
                yield Piece(_outcomes(number, statement), statement.location)
                for predicate in (
                    p for head in statement.heads for p in signatures(head) if p not in derived
                ):
                    derived.add(predicate)
                    yield Piece(_from_outcome(*predicate), statement.location)
            case Statistical():
                yield Piece(" ".join(_ratio_rules(statement)), statement.location)
            case Question():
                yield Piece(_instances(number, statement), statement.location)


def _marked(number: int, rule: str) -> str:
    head, body = head_and_body(rule)
    return f"{head} :- {body}{'; ' * bool(body.strip())}{MARK}({number}). #external {MARK}({number})."


def _outcomes(number: int, rule: Probabilistic) -> str:
    """Each value of the rule's variables makes a choice of its own, and so does each member of a range."""
    instance = _tuple(dict.fromkeys([*variables(*rule.heads), *global_variables(rule.body)]))
    needed = _tuple(needed_by(rule))
    outcomes = (
        f'{OUTCOME}({number},{index},"{signatures(head)[0][0]}",{head},{instance},{needed})'
        for index, head in enumerate(rule.heads)
    )
    return f"{{ {'; '.join(outcomes)} }} :- {rule.body}."


def _from_outcome(name: str, arity: int) -> str:
    """Without this rule, the grounder would not know that such atoms can be true."""
    atom = f"{name}({','.join(f'A{place}' for place in range(arity))})"
    return f'{atom} :- {OUTCOME}(S,I,"{name}",{atom},V,L).'


def _ratio_rules(statement: Statistical) -> Iterator[str]:
    """The consequent is free where the antecedent holds, so long as its share is within the bounds."""
    consequent, antecedent = statement.consequent, statement.antecedent
    instance = _tuple(variables(consequent, antecedent))

    def unless(relation: str, share: Fraction) -> str:
        both = f"{share.denominator},1,{instance}: {consequent}, {antecedent}"
        return f":- #sum {{ {both}; {-share.numerator},0,{instance}: {antecedent} }} {relation} 0."

    yield f"{{ {consequent} }} :- {antecedent}."
    if statement.lower > 0:
        yield unless("<", statement.lower)
    if statement.upper < 1:
        yield unless(">", statement.upper)


def _instances(number: int, question: Question) -> str:
    """A query's variables that its body does not bind range over the atoms that can be true."""
    literals = [*question.goal, *question.given]
    atoms = [with_named_variables(atom, f"_Any{place}_") for place, (atom, _) in enumerate(literals)]
    body, bound = [question.body] if question.body.strip() else [], set(global_variables(question.body))
    for place in sorted(range(len(atoms)), key=lambda place: not literals[place].value):
        if question.goal and signatures(atoms[place]) and not bound.issuperset(variables(atoms[place])):
            body.append(atoms[place])
            bound.update(variables(atoms[place]))
    terms, size = [f"({atom})" for atom in atoms], len(question.goal)
    return f"{ASKED}({number},{_tuple(terms[:size])},{_tuple(terms[size:])}) :- {'; '.join(body)}."


def _tuple(terms: Iterable[str]) -> str:
    return f"({''.join(f'{term},' for term in terms)})"


def _as_sums(rule: Plain, constants: Mapping[str, int], outline: Outline) -> str | None:
    if "#" not in rule.text or not _ASSIGNMENT.search(rule.text):
        return None
    (shape,) = shapes([rule])
    return None if shape.heads and outline.is_recursive(shape) else as_sums(rule.text, constants)


def _constants(statements: Sequence[Statement]) -> dict[str, int]:
    texts = [s.text for s in statements if type(s) is Plain and s.text.startswith("#const")]
    if any("[" in text for text in texts):  # one may override another
        return {}
    return {match[1]: int(match[2]) for match in map(_CONSTANT.fullmatch, texts) if match}


def _refuse_recursive_conditional_heads(statements: Sequence[Statement], outline: Outline) -> None:
    """clingo 5.8 can lose instances in a recursion through such a rule, and so give wrong models.

    Here it grounds the last rule as if q(2) were false:

        { s; q(2) }.  p(2) :- s.  q(X) : p(X) :- s.  p(3) :- q(X) : p(X), X < 3.
    """
    for rule in shapes(s for s in statements if type(s) is Plain and _CONDITION.search(s.text)):
        if rule.has_conditional_head and outline.is_recursive(rule):
            raise InputError(
                "this disjunction is conditional and recursive, and clingo may ground it wrongly\n"
                "Write out its heads, or use a choice rule such as 1 { a(X) : b(X) } 1.",
                rule.location,
            )
