% Ordered rules. Each has a number as an extra first argument, and only the first that succeeds counts.
:- module(cut, [cut/1, cut/2]).

cut(Goal) :- cut(Goal, _).
cut(Goal, Number) :-
    Goal =.. [Name|Args], Rule =.. [Name,Number|Args],
    findall(Number, clause(Rule, _), Found), sort(Found, Numbers),
    first_of(Numbers, Number, Rule).

first_of([Number|_], Number, Rule) :- Rule.
first_of([Skipped|Later], Number, Rule) :- \+ (Number = Skipped, Rule), first_of(Later, Number, Rule).
