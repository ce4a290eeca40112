% Ordered rules as in library(cut), where the caller lists the rules to try.
:- module(control, [cut/2, cut/3, on_fail/2]).

cut(Goal, Keys) :- cut(Goal, Keys, _).
cut(Goal, [Key|Later], Used) :-
    Goal =.. [Name|Args], Rule =.. [Name,Key|Args],
    (Rule *-> Used = Key ; cut(Goal, Later, Used)).

on_fail(Goal, Otherwise) :- (Goal *-> true ; Otherwise).
