% library(lists) and library(apply). A user's own predicate replaces one of the same name, so a public
% predicate here calls only itself, built-ins and the private predicates, whose names start with $.

member(X, List) :- '$member'(X, List).
'$search'(X, [X|_]).
'$search'(X, [_|Tail]) :- '$search'(X, Tail).

memberchk(X, List) :- '$first'(X, List).
'$first'(X, List) :- ground(X-List), \+ \+ '$member'(X, List).
'$first'(X, List) :- \+ ground(X-List), '$scan'(X, List).
'$scan'(X, [X|_]).
'$scan'(X, [Other|Tail]) :- '$differs'(X, Other), '$scan'(X, Tail).
'$differs'(A, B) :- \+ A = B.

append(Front, Back, Whole) :- '$append'(Front, Back, Whole).
'$append'([], Back, Back).
'$append'([X|Front], Back, [X|Whole]) :- '$append'(Front, Back, Whole).

append([], []).
append([First|Others], Whole) :- '$append'(First, Rest, Whole), append(Others, Rest).

prefix(Front, Whole) :- '$append'(Front, _, Whole).

last([X], X).
last([_|Tail], X) :- last(Tail, X).

nextto(X, Y, [X,Y|_]).
nextto(X, Y, [_|Tail]) :- nextto(X, Y, Tail).

select(X, List, Rest) :- '$select'(X, List, Rest).
'$select'(X, [X|Rest], Rest).
'$select'(X, [Other|List], [Other|Rest]) :- '$select'(X, List, Rest).

selectchk(X, [X|Rest], Rest).
selectchk(X, [Other|List], [Other|Rest]) :- '$differs'(X, Other), selectchk(X, List, Rest).

nth0(Index, List, X) :- '$nth'(List, 0, Index, X).
nth1(Index, List, X) :- '$nth'(List, 1, Index, X).
'$nth'([X|_], Here, Here, X).
'$nth'([_|Tail], Here, Index, X) :-
    (var(Index) ; integer(Index), Here < Index), Next is Here + 1, '$nth'(Tail, Next, Index, X).

nth0(Index, List, X, Rest) :- '$nth'(List, 0, Index, X, Rest).
nth1(Index, List, X, Rest) :- '$nth'(List, 1, Index, X, Rest).
'$nth'([X|Rest], Here, Here, X, Rest).
'$nth'([Other|Tail], Here, Index, X, [Other|Rest]) :-
    (var(Index) ; integer(Index), Here < Index), Next is Here + 1, '$nth'(Tail, Next, Index, X, Rest).

reverse(List, Reversed) :- '$reverse'(List, [], Reversed).
'$reverse'([], Done, Done).
'$reverse'([X|Tail], Done, Reversed) :- '$reverse'(Tail, [X|Done], Reversed).

permutation([], []).
permutation([X|Tail], [First|Shuffled]) :- '$select'(First, [X|Tail], Rest), permutation(Rest, Shuffled).

flatten(Nested, Flat) :- '$flatten'(Nested, [], Flat).
'$flatten'(X, After, [X|After]) :- \+ is_list(X).
'$flatten'(X, After, After) :- X == [].
'$flatten'(X, After, Flat) :-
    is_list(X), X = [Head|Tail], '$flatten'(Tail, After, Later), '$flatten'(Head, Later, Flat).

proper_length(List, Length) :- is_list(List), length(List, Length).
same_length(A, B) :- length(A, Length), length(B, Length).

numlist(High, High, [High]).
numlist(Low, High, [Low|Tail]) :- Low < High, Next is Low + 1, numlist(Next, High, Tail).

sum_list(List, Sum) :- '$sum'(List, 0, Sum).
sumlist(List, Sum) :- '$sum'(List, 0, Sum).
'$sum'([], Sum, Sum).
'$sum'([X|Tail], Partial, Sum) :- Next is Partial + X, '$sum'(Tail, Next, Sum).

max_list([X|Tail], Most) :- '$extreme'(Tail, X, >, =<, Most).
min_list([X|Tail], Least) :- '$extreme'(Tail, X, <, >=, Least).
max_member([X|Tail], Most) :- '$extreme'(Tail, X, @>, @=<, Most).
min_member([X|Tail], Least) :- '$extreme'(Tail, X, @<, @>=, Least).
'$extreme'([], Best, _, _, Best).
'$extreme'([X|Tail], Leader, Keeps, Yields, Best) :-
    (call(Keeps, Leader, X), Next = Leader ; call(Yields, Leader, X), Next = X),
    '$extreme'(Tail, Next, Keeps, Yields, Best).

delete([], _, []).
delete([X|Tail], Unwanted, [X|Kept]) :- '$differs'(X, Unwanted), delete(Tail, Unwanted, Kept).
delete([X|Tail], Unwanted, Kept) :- \+ '$differs'(X, Unwanted), delete(Tail, Unwanted, Kept).

is_set(List) :- sort(List, Set), length(List, Length), length(Set, Length).
list_to_set(List, Set) :- '$unseen'(List, [], Set).
'$unseen'([], _, []).
'$unseen'([X|Tail], Seen, Set) :- '$first'(X, Seen), '$unseen'(Tail, Seen, Set).
'$unseen'([X|Tail], Seen, [X|Set]) :- \+ '$first'(X, Seen), '$unseen'(Tail, [X|Seen], Set).

subset([], _).
subset([X|Tail], Set) :- '$first'(X, Set), subset(Tail, Set).

intersection(A, B, Both) :- '$split'(A, B, Both, _).
subtract(A, B, Only) :- '$split'(A, B, _, Only).
union(A, B, Either) :- '$split'(A, B, _, Only), '$append'(Only, B, Either).
'$split'([], _, [], []).
'$split'([X|Tail], Set, [X|In], Out) :- '$first'(X, Set), '$split'(Tail, Set, In, Out).
'$split'([X|Tail], Set, In, [X|Out]) :- \+ '$first'(X, Set), '$split'(Tail, Set, In, Out).

% A draw walks along the list and stops at each value with its share of the weight that is left. Two
% draws with one identifier share the choices for as much of their lists as they have in common.
select_uniform(Id, Values, Value, Rest) :-
    length(Values, Count), Count > 0, Weight is 1 / Count,
    '$repeat'(Values, Weight, Weights), '$draw'(Id, Weights, Values, Value, Rest).
select_weighted(Id, Weights, Values, Value, Rest) :- '$draw'(Id, Weights, Values, Value, Rest).
select_weighted(Id, Pairs, Value, Rest) :-
    '$unzip'(Pairs, Weights, Values), '$draw'(Id, Weights, Values, Value, Rest).

'$draw'(Id, Weights, Values, Value, Rest) :-
    '$sum'(Weights, 0, Total), Total > 0, '$walk'(Values, Weights, Total, Id, Value, Rest).
'$walk'([Value], [_|_], _, _, Value, []).
'$walk'([Here,Next|Values], [Weight|Weights], Left, Id, Value, Rest) :-
    Share is Weight / Left,
    Stop = '$stop'(Share, Id, Here, [Next|Values], Weights),
    (   call(Stop), Value = Here, Rest = [Next|Values]
    ;   \+ Stop, Later is Left - Weight, Later > 0, Rest = [Here|Others],
        '$walk'([Next|Values], Weights, Later, Id, Value, Others)
    ).
Share::'$stop'(Share, _, _, _, _).

'$repeat'([], _, []).
'$repeat'([_|Tail], X, [X|Copies]) :- '$repeat'(Tail, X, Copies).
'$unzip'([], [], []).
'$unzip'([(A,B)|Pairs], [A|As], [B|Bs]) :- '$unzip'(Pairs, As, Bs).

maplist(_, []).
maplist(Goal, [A|As]) :- call(Goal, A), maplist(Goal, As).
maplist(_, [], []).
maplist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), maplist(Goal, As, Bs).
maplist(_, [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs]) :- call(Goal, A, B, C), maplist(Goal, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds]) :- call(Goal, A, B, C, D), maplist(Goal, As, Bs, Cs, Ds).

convlist(_, [], []).
convlist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), convlist(Goal, As, Bs).
convlist(Goal, [A|As], Bs) :- \+ call(Goal, A, _), convlist(Goal, As, Bs).

% As in ProbLog, the running values leave out the one that they start from.
scanl(_, [], _, []).
scanl(Goal, [A|As], Start, [Next|Later]) :- call(Goal, A, Start, Next), scanl(Goal, As, Next, Later).

foldl(_, [], Result, Result).
foldl(Goal, [A|As], Start, Result) :- call(Goal, A, Start, Next), foldl(Goal, As, Next, Result).
foldl(_, [], [], Result, Result).
foldl(Goal, [A|As], [B|Bs], Start, Result) :- call(Goal, A, B, Start, Next), foldl(Goal, As, Bs, Next, Result).

include(Test, List, Passed) :- '$partition'(List, Test, Passed, _).
exclude(Test, List, Failed) :- '$partition'(List, Test, _, Failed).
partition(Test, List, Passed, Failed) :- '$partition'(List, Test, Passed, Failed).
'$partition'([], _, [], []).
'$partition'([X|Tail], Test, [X|Passed], Failed) :- call(Test, X), '$partition'(Tail, Test, Passed, Failed).
'$partition'([X|Tail], Test, Passed, [X|Failed]) :- \+ call(Test, X), '$partition'(Tail, Test, Passed, Failed).
