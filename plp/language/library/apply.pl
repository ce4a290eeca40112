:- module(apply, [maplist/2, maplist/3, maplist/4, maplist/5, foldl/4, foldl/5, foldl/6, foldl/7, foldl_noinit/3,
    scanl/4, scanl/5, scanl/6, scanl/7, convlist/3, include/3, exclude/3, partition/4, partition/5,
    (>>)/3, (>>)/4, (>>)/5, (>>)/6]).

maplist(_, []).
maplist(Goal, [A|As]) :- call(Goal, A), maplist(Goal, As).
maplist(_, [], []).
maplist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), maplist(Goal, As, Bs).
maplist(_, [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs]) :- call(Goal, A, B, C), maplist(Goal, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds]) :- call(Goal, A, B, C, D), maplist(Goal, As, Bs, Cs, Ds).

% A lambda, as in SWI-Prolog's library(yall). Each call has new variables, but for those of Free in Free/Parameters.
>>(Parameters, Body, A) :- lambda(Parameters, Body, [A]).
>>(Parameters, Body, A, B) :- lambda(Parameters, Body, [A,B]).
>>(Parameters, Body, A, B, C) :- lambda(Parameters, Body, [A,B,C]).
>>(Parameters, Body, A, B, C, D) :- lambda(Parameters, Body, [A,B,C,D]).
lambda(Written, Body, Arguments) :-
    (Written = Free/Parameters -> true ; Free = [], Parameters = Written),
    copy_term(f(Free, Parameters, Body), f(Free, Own, Closure)),
    (append(Own, More, Arguments) -> Goal =.. [call, Closure|More], call(Goal)
    ; length(Arguments, N), length(Own, M), M > N, error('a lambda has more parameters than arguments')).

% What maplist/3 becomes where its results are only summed: n coins have n + 1 sums, and 2^n lists.
summed(Goal, Items, Results) :-
    (ground(Items) -> foldl('$apply.adding'(Goal), Items, 0, Sum), Results = [Sum] ; maplist(Goal, Items, Results)).
stepwise_summed(Goal, Items, Results) :- maplist(Goal, Items, Results).
adding(Goal, A, Before, After) :- call(Goal, A, B), After is Before + B.

convlist(_, [], []).
convlist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), convlist(Goal, As, Bs).
convlist(Goal, [A|As], Bs) :- \+ call(Goal, A, _), convlist(Goal, As, Bs).

% Working back from the last item, the steps share their results: there is a call for each item, and not
% one for each item and running value.
foldl(Goal, Items, Start, End) :-
    (ground(Items) -> reverse(Items, Backwards), after(Backwards, Goal, Start, Last), End = Last
    ; stepwise_foldl(Goal, Items, Start, End)).
stepwise_foldl(_, [], End, End).
stepwise_foldl(Goal, [A|As], Start, End) :- call(Goal, A, Start, Next), stepwise_foldl(Goal, As, Next, End).
after([], _, Start, Start).
after([A|Earlier], Goal, Start, End) :- after(Earlier, Goal, Start, Before), call(Goal, A, Before, End).

foldl(_, [], [], End, End).
foldl(Goal, [A|As], [B|Bs], Start, End) :- call(Goal, A, B, Start, Next), foldl(Goal, As, Bs, Next, End).
foldl(_, [], [], [], End, End).
foldl(Goal, [A|As], [B|Bs], [C|Cs], Start, End) :-
    call(Goal, A, B, C, Start, Next), foldl(Goal, As, Bs, Cs, Next, End).
foldl(_, [], [], [], [], End, End).
foldl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], Start, End) :-
    call(Goal, A, B, C, D, Start, Next), foldl(Goal, As, Bs, Cs, Ds, Next, End).

foldl_noinit(_, [], []).
foldl_noinit(Goal, [Start|As], End) :- foldl(Goal, As, Start, End).

% As in ProbLog, the running values leave out the one that they start from.
scanl(_, [], _, []).
scanl(Goal, [A|As], Start, [Next|Later]) :- call(Goal, A, Start, Next), scanl(Goal, As, Next, Later).
scanl(_, [], [], _, []).
scanl(Goal, [A|As], [B|Bs], Start, [Next|Later]) :- call(Goal, A, B, Start, Next), scanl(Goal, As, Bs, Next, Later).
scanl(_, [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], Start, [Next|Later]) :-
    call(Goal, A, B, C, Start, Next), scanl(Goal, As, Bs, Cs, Next, Later).
scanl(_, [], [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], Start, [Next|Later]) :-
    call(Goal, A, B, C, D, Start, Next), scanl(Goal, As, Bs, Cs, Ds, Next, Later).

include(Test, List, Passed) :- partition(Test, List, Passed, _).
exclude(Test, List, Failed) :- partition(Test, List, _, Failed).

partition(_, [], [], []).
partition(Test, [X|Tail], [X|Passed], Failed) :- call(Test, X), partition(Test, Tail, Passed, Failed).
partition(Test, [X|Tail], Passed, [X|Failed]) :- \+ call(Test, X), partition(Test, Tail, Passed, Failed).

partition(_, [], [], [], []).
partition(Compare, [X|Tail], Less, Equal, More) :-
    (   call(Compare, X, <), Less = [X|Low], Equal = Same, More = High
    ;   call(Compare, X, =), Less = Low, Equal = [X|Same], More = High
    ;   call(Compare, X, >), Less = Low, Equal = Same, More = [X|High]
    ),
    partition(Compare, Tail, Low, Same, High).
