"""What belongs to a neighbouring system, recognised so that it can be refused by its name."""

import re
from collections.abc import Iterable

from compile.errors import InputError
from compile.source import Location
from plp.language.printing import show_indicator
from plp.language.terms import Indicator, Struct, Term, arguments, indicator

ABDUCTION = (
    "cplint's abduction is not supported\nGive each abducible a probability, and ask 'plp map' for them."
)
_SEMIRINGS = "aProbLog's semirings (library(aproblog)) are not supported\nFor max-times, there is 'plp mpe'."
_SWITCHES = "PRISM's switches are not supported\nWrite each as a disjunction, with an argument for the trial."
_STRUCTURE = (
    "cplint's learning is not supported\nTo learn probabilities, write t(_) for them and use 'plp learn'."
)
_SAMPLING = "cplint's sampling predicates are not supported\nAsk the goal with 'plp query --backend sample'."
_THEORY_ATOMS = "plingo's theory atoms are not supported\nWrite 0.3::a, and ask with query(a)."
_NEURAL_ATOMS = (
    "NeurASP's neural atoms are not supported\nplp.torch runs DeepProbLog's nn(...)::head instead."
)
_PROBLOG_1 = "ProbLog 1's predicates are not supported\nWrite query(Goal), or subquery(Goal, P) in a body."

_DIRECTIVES = {
    "use_semiring": _SEMIRINGS,
    "set_sw": _SWITCHES,
    "pitaind": "cplint's pitaind, which assumes independence, is not supported\nWrite ':- pita.' instead.",
    **dict.fromkeys(["sc", "lemur", "lift", "phil", "begin_in", "begin_bg", "set_sc"], _STRUCTURE),
}
FOREIGN_LIBRARIES = {
    "aproblog": _SEMIRINGS,
    **dict.fromkeys(["slipcover", "lemur", "liftcover", "phil", "pascal"], _STRUCTURE),
    "trill": "TRILL's description logics are not supported",
}
_PREDICATES = {
    "do": "cplint's do is not supported\nTo intervene, replace that atom's clauses by a fact.",
    **dict.fromkeys(["abd_prob", "abducible"], ABDUCTION),
    **dict.fromkeys(["msw", "set_sw"], _SWITCHES),
    **dict.fromkeys(["problog_exact", "problog_max", "problog_kbest", "problog_montecarlo"], _PROBLOG_1),
    "dt_solve": "cplint's dt_solve is not supported\nUse 'plp decide'.",
    "viterbi": "cplint's viterbi is not supported\nUse 'plp explain', which gives the most probable proofs.",
    "~=": "~= reads a random variable, and the program has none\nDeclare one, as in x ~ normal(0, 1).",
}
# Prolog's own. A program that calls one does not mean it to be false.
_PROLOGS = re.compile(
    r"format|print|tab|catch|throw|ignore|random\w*|(?:atom|number|char|string|nb|b)_\w+|sub_atom|keysort|predsort"
)

_QUOTED = re.compile(r"""%.*|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
STOP = re.compile(r"(?<!\.)\.(?=\s|$)")  # as Prolog reads it
_FOREIGN_SYNTAX = {
    r"(?:\A|:-|,)\s*&\s*(?:weight|query|evidence|random|pr|obs|do)\b": _THEORY_ATOMS,
    r"\Aabducible\s+\w": ABDUCTION,
}
_ANSWER_SET_SYNTAX = {
    r"#(?:count|sum|min|max)\b": "the aggregate {}",
    r"#[a-z]+": "the directive {}",
    r"(?<![\w)\]])\[[^]]*,[^]]*\]\s*::": "a probability interval",
    r"\(.*\|.*\)\s*\[[^]]*\]": "a statistical statement",
    r"\A(?:(?!:-).)*?\{": "a choice rule",
    r"\{": "a cardinality constraint",
    r"(?<![=.])\.\.": "a range",
    r"!=": "the comparison !=",
    r":~": "a weak constraint",
    r"\A(?!.*:(?!-))(?:(?!:-)[^(]|\((?:[^()]|\([^()]*\))*\))*?[;|]": "a disjunctive head with no labels",
}
LONGEST_CLAUSE = 2_000  # characters that are searched


def foreign_directive(name: str) -> str | None:
    return _DIRECTIVES.get(name)


def foreign_predicate(predicate: Indicator, heads: Iterable[Term]) -> str | None:
    """What to say of a predicate that the program calls and does not define, if it is another system's."""
    name, arity = predicate
    if any(indicator(head) == ("nn", 2) and _is_named(arguments(head)[0], name) for head in heads):
        return _NEURAL_ATOMS
    if arity and _PROLOGS.fullmatch(name):
        return f"no clause defines {show_indicator(predicate)}\nIf it is Prolog's, plp does not have it."
    return (_SAMPLING if name.startswith("mc_") else _PREDICATES.get(name)) if arity else None


def _is_named(term: Term, name: str) -> bool:
    return isinstance(term, Struct) and term.name == name


def with_foreign_syntax_named(error: InputError, clause_start: int) -> InputError:
    """The error of a clause that starts at this offset, reworded if the clause is another system's."""
    if error.location is None:
        return error
    source = error.location.source
    text = source.text[clause_start : clause_start + LONGEST_CLAUSE]
    text = STOP.split(_QUOTED.sub(lambda match: " " * len(match[0]), text))[0]
    for pattern, refusal in _FOREIGN_SYNTAX.items():
        if re.search(pattern, text, re.DOTALL):
            return InputError(refusal, error.location)
    for pattern, feature in _ANSWER_SET_SYNTAX.items():
        if match := re.search(pattern, text, re.DOTALL):
            advice = "To read the program as clingo, PASTA and dPASP do, use --dialect asp."
            if pattern.endswith("[;|]"):  # a forgotten probability is as likely
                return InputError(f"{error.message}\nThis is {feature}. {advice}", error.location)
            start = clause_start + (match.end() - 1 if match[0].endswith("{") else match.start())
            place = Location(source, start, clause_start + match.end())
            return InputError(f"{feature.format(match[0])} is answer-set syntax\n{advice}", place)
    return error
