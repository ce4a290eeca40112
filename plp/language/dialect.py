"""Where ProbLog 2.3's vocabulary and order of terms differ from plp's."""

from collections.abc import Collection

from plp.language.goals import PRIMITIVES
from plp.language.printing import show, show_atom
from plp.language.terms import Real, String, Struct, Term, Var, indicators, subterms

# What ProbLog has built in, and plp refuses.
PROBLOG_ONLY = (
    indicators("consult/1 unknown/1 use_module/1 use_module/2 module/2 cmd_args/1 nocache/2 seq/1")
    | indicators("create_scope/2 find_scope/2 subquery_in_scope/3 subquery_in_scope/4 subquery_in_scope/6")
    | indicators("check_state/1 set_state/1 reset_state/0 print_state/0 condition/1")
    | indicators("dbg_printdb/0 probabilityX/1 ./2")
    | {("call_in_scope", arity) for arity in range(2, 11)}
)
_PLP_ONLY = indicators(r"msort/2 copy_term/2 phrase/2 phrase/3 =@=/2 \=@=/2")
PROBLOG_BUILTINS = (
    (PRIMITIVES - _PLP_ONLY)
    | PROBLOG_ONLY
    | indicators("all/3 all_or_none/3 once/1 subquery/2 subquery/3 subquery/5 sample_uniform1/3 possible/1")
    | {(name, arity) for name in ("call_nc", "try_call") for arity in range(1, 10)}
)

# These mean the same in plp and in SWI-Prolog, on which cplint runs.
IN_EVERY_PROLOG = indicators(
    r"true/0 fail/0 false/0 =/2 \=/2 ==/2 \==/2 @</2 @>/2 @=</2 @>=/2 is/2 </2 >/2 =</2 >=/2 =:=/2 =\=/2 "
    "between/3 length/2 member/2 memberchk/2 append/3 nth0/3 nth1/3 reverse/2 select/3 sum_list/2 numlist/3"
)

_LISTS = (
    "append delete enum_groups flatten intersection is_set last list_to_set max_list max_member member "
    "memberchk min_list min_member nextto nth0 nth1 numlist permutation prefix proper_length reverse "
    "same_length select select_uniform select_weighted selectchk subset subtract sum_list sumlist union"
)
_APPLY = "convlist exclude foldl foldl_noinit include maplist partition scanl"
PROBLOG_LIBRARIES = {"lists": frozenset(_LISTS.split()), "apply": frozenset(_APPLY.split())}
PROBLOG_LIBRARIES |= dict.fromkeys(["cut", "control", "aggregate", "collect", "scope", "string"], frozenset())

# Definitions, in ProbLog, of what only plp has.
STAND_INS = {
    ("sumlist", 2): "sumlist(List,Sum) :- sum_list(List,Sum).",
    ("db", 1): "db(Goal) :- call(Goal).",
    ("prob", 2): "prob(Goal,P) :- subquery(Goal,P).",
    ("prob", 3): (
        "prob(Goal,Given,P) :- plp_literals(Given,Evidence), subquery(Goal,P,Evidence).\n"
        "plp_literals((First,Rest),[First|Others]) :- plp_literals(Rest,Others).\n"
        "plp_literals(Last,[Last]) :- Last \\= (_,_)."
    ),
    ("msort", 2): (
        "msort([],[]).\n"
        "msort([X|Tail],Sorted) :- msort(Tail,Rest), plp_insert(X,Rest,Sorted).\n"
        "plp_insert(X,[],[X]).\n"
        "plp_insert(X,[Y|Tail],[X,Y|Tail]) :- X @=< Y.\n"
        "plp_insert(X,[Y|Tail],[Y|Rest]) :- X @> Y, plp_insert(X,Tail,Rest)."
    ),
}


def problog_order(term: Term) -> list[tuple[object, ...]]:
    """A sort key for ProbLog's order of terms, which goes by their text: `10 @< 9` and `'b c' @< a`."""

    def rank(part: Term) -> tuple[object, ...]:
        if type(part) is Struct:
            return 3, len(part.args), part.name if part.name == "." else show_atom(part.name)
        if type(part) is Var:
            return (0,)
        return {int: 1, Real: 1, String: 2}.get(type(part), 3), 0, show(part)

    return [rank(part) for part in subterms(term)]


def fresh_prefix(names: Collection[str]) -> str:
    """A start for the names of auxiliary predicates that none of these names has."""
    prefix = "plp_"
    while any(name.startswith(prefix) for name in names):
        prefix += "_"
    return prefix
