"""library(string). Its results are atoms."""

from compile.errors import InputError
from plp.language.builtins.registry import Engine, Equations, Solution, Topic, items_at
from plp.language.printing import show
from plp.language.terms import String, Term, make_list

STRING = Topic("library(string)", "string")


def text_of(term: Term) -> str:
    """The characters of an atom or a string, and any other term as it is printed."""
    return term if type(term) is str else term.text if type(term) is String else show(term)


@STRING.relation("lst2str", "+?")
@STRING.relation("concat", "+?")
def _concatenate(parts: Term, result: Term) -> Equations:
    return [(result, "".join(map(text_of, items_at(0, parts))))]


@STRING.relation("join", "++?")
def _join(separator: Term, parts: Term, result: Term) -> Equations:
    return [(result, text_of(separator).join(map(text_of, items_at(1, parts))))]


@STRING.relation("str2lst", "+?")
def _characters(text: Term, result: Term) -> Equations:
    return [(result, make_list(text_of(text)))]


@STRING.relation("str2int", "+?")
def _integer(text: Term, result: Term) -> Equations:
    try:
        return [(result, int(text_of(text)))]
    except ValueError:
        raise InputError(f"{show(text)} is not the text of an integer") from None


@STRING.builtin("sub_string", "+????")
def _substrings(engine: Engine, whole: Term, *parts: Term) -> list[Solution]:
    """The parts are the text before, the length, the text after, and the substring itself."""
    text = text_of(whole)
    engine.count_terms(len(text) ** 3)
    return [
        Solution(list(zip(parts, (text[:start], end - start, text[end:], text[start:end]), strict=True)))
        for start in range(len(text) + 1)
        for end in range(start, len(text) + 1)
    ]
