% Goal => Group / name(Args...) calls collect_name(Goal, Group, Args...), which the program may define.
:- module(collect, [(=>)/2, collectgroup/4, collect_list/3, collect_list/4]).

(Goal => How) :-
    (How = Group / Collector -> true ; Group = none, Collector = How),
    Collector =.. [Name|Args], concat([collect_, Name], Whole),
    Call =.. [Whole,Goal,Group|Args], Call.

collectgroup(Goal, Value, Group, Values) :- aggregate(=, Value, Group, Goal, (Group, Values)).

collect_list(Goal, Value, Values) :- collectgroup(Goal, Value, none, Values).
collect_list(Goal, Group, Value, Values) :- collectgroup(Goal, Value, Group, Values).
