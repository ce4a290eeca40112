% The predicates that are used most, such as member/2 and append/3, are in the registry of built-ins.
:- module(lists, [append/2, prefix/2, last/2, nextto/3, select/4, selectchk/3, selectchk/4, nth0/4,
    nth1/4, flatten/2, delete/3, proper_length/2, same_length/2, max_member/2, min_member/2,
    is_set/1, list_to_set/2, subset/2, union/3, intersection/3, subtract/3, zip/3, unzip/3, make_list/3,
    groupby/2, sub_list/5]).

open_member(X, [X|_]).
open_member(X, [_|Tail]) :- open_member(X, Tail).

open_append([], Back, Back).
open_append([X|Front], Back, [X|Whole]) :- open_append(Front, Back, Whole).

append([], []).
append([First|Others], Whole) :- append(First, Rest, Whole), append(Others, Rest).

prefix(Front, Whole) :- append(Front, _, Whole).

sub_list(List, Before, Length, After, Part) :-
    append(Before, Rest, List), append(Part, After, Rest), length(Part, Length).

last([X], X).
last([_|Tail], X) :- last(Tail, X).

nextto(X, Y, [X,Y|_]).
nextto(X, Y, [_|Tail]) :- nextto(X, Y, Tail).

open_select(X, [X|Rest], Rest).
open_select(X, [Other|List], [Other|Rest]) :- open_select(X, List, Rest).

select(Old, [Old|Tail], New, [New|Tail]).
select(Old, [Other|Before], New, [Other|After]) :- select(Old, Before, New, After).

selectchk(X, [X|Rest], Rest).
selectchk(X, [Other|List], [Other|Rest]) :- X \= Other, selectchk(X, List, Rest).

selectchk(Old, Before, New, After) :- once(select(Old, Before, New, After)).

nth([X|_], Here, Here, X).
nth([_|Tail], Here, Index, X) :- further(Here, Index, Next), nth(Tail, Next, Index, X).

nth0(Index, List, X, Rest) :- position(Index, Position), nth(List, 0, Position, X, Rest).
nth1(Index, List, X, Rest) :- position(Index, Position), nth(List, 1, Position, X, Rest).
nth([X|Rest], Here, Here, X, Rest).
nth([Other|Tail], Here, Index, X, [Other|Rest]) :- further(Here, Index, Next), nth(Tail, Next, Index, X, Rest).

position(Index, Position) :- (var(Index) -> Position = Index ; Position is Index).
further(Here, Index, Next) :- (var(Index) -> true ; Here < Index), Next is Here + 1.

reverse([], Done, Done).
reverse([X|Tail], Done, Reversed) :- reverse(Tail, [X|Done], Reversed).

shuffled([], []).
shuffled([X|Tail], [First|Others]) :- select(First, [X|Tail], Rest), shuffled(Rest, Others).

flatten(Nested, Flat) :- flatten(Nested, [], Flat).
flatten(X, After, [X|After]) :- \+ is_list(X).
flatten(X, After, After) :- X == [].
flatten(X, After, Flat) :- is_list(X), X = [Head|Tail], flatten(Tail, After, Later), flatten(Head, Later, Flat).

proper_length(List, Length) :- is_list(List), length(List, Length).
same_length(A, B) :- length(A, Length), length(B, Length).

counting(High, High, [High]).
counting(Low, High, [Low|Tail]) :- Low < High, Next is Low + 1, counting(Next, High, Tail).

make_list(Length, X, Copies) :- Length >= 0, length(Copies, Length), repeat(Copies, X, Copies).
repeat([], _, []).
repeat([_|Tail], X, [X|Copies]) :- repeat(Tail, X, Copies).

zip(As, Bs, Pairs) :- unzip(Pairs, As, Bs).
unzip([], [], []).
unzip([(A,B)|Pairs], [A|As], [B|Bs]) :- unzip(Pairs, As, Bs).

% Neighbouring rows [Key|Values] of one key make a group [Key, Rows], where the last row comes first.
groupby([], []).
groupby([[Key|Row]|Rows], Groups) :- grouping(Rows, Key, [Row], Groups).
grouping([], Key, Group, [[Key,Group]]).
grouping([[Key|Row]|Rows], Key, Group, Groups) :- grouping(Rows, Key, [Row|Group], Groups).
grouping([[Next|Row]|Rows], Key, Group, [[Key,Group]|Groups]) :- Next \= Key, grouping(Rows, Next, [Row], Groups).

max_member([X|Tail], Most) :- extreme(Tail, X, @>, Most).
min_member([X|Tail], Least) :- extreme(Tail, X, @<, Least).
extreme([], Best, _, Best).
extreme([X|Tail], Leader, Beats, Best) :-
    Test =.. [Beats, Leader, X], (Test -> Next = Leader ; Next = X), extreme(Tail, Next, Beats, Best).

delete([], _, []).
delete([X|Tail], Unwanted, [X|Kept]) :- X \= Unwanted, delete(Tail, Unwanted, Kept).
delete([X|Tail], Unwanted, Kept) :- \+ X \= Unwanted, delete(Tail, Unwanted, Kept).

is_set(List) :- msort(List, Sorted), \+ (nextto(X, Y, Sorted), X == Y).
list_to_set(List, Set) :- unseen(List, [], Set).
unseen([], _, []).
unseen([X|Tail], Seen, Set) :- memberchk(X, Seen), unseen(Tail, Seen, Set).
unseen([X|Tail], Seen, [X|Set]) :- \+ memberchk(X, Seen), unseen(Tail, [X|Seen], Set).

subset([], _).
subset([X|Tail], Set) :- memberchk(X, Set), subset(Tail, Set).

intersection(A, B, Both) :- split(A, B, Both, _).
subtract(A, B, Only) :- split(A, B, _, Only).
union(A, B, Either) :- split(A, B, _, Only), append(Only, B, Either).
split([], _, [], []).
split([X|Tail], Set, [X|In], Out) :- memberchk(X, Set), split(Tail, Set, In, Out).
split([X|Tail], Set, In, [X|Out]) :- \+ memberchk(X, Set), split(Tail, Set, In, Out).

% The grounder unfolds a stepwise predicate in place of its namesake, where it can then do without the list.
stepwise_length([], 0).
stepwise_length([_|Tail], Length) :- stepwise_length(Tail, Shorter), Length is Shorter + 1.
stepwise_member(X, List) :- open_member(X, List).
stepwise_sum_list(List, Sum) :- added(List, 0, Sum).
stepwise_sumlist(List, Sum) :- added(List, 0, Sum).
added([], Sum, Sum).
added([X|Tail], Before, Sum) :- After is Before + X, added(Tail, After, Sum).
stepwise_max_list([X|Tail], Most) :- greatest(Tail, X, Most).
greatest([], Most, Most).
greatest([X|Tail], Leader, Most) :- (X >= Leader -> Next = X ; Next = Leader), greatest(Tail, Next, Most).
stepwise_min_list([X|Tail], Least) :- least(Tail, X, Least).
least([], Least, Least).
least([X|Tail], Leader, Least) :- (X =< Leader -> Next = X ; Next = Leader), least(Tail, Next, Least).
stepwise_findall(Template, Goal, List) :- '$items'(Template, Goal, Items), picked(Items, List).
picked([], []).
picked([sure(X)|Items], [X|List]) :- picked(Items, List).
picked([maybe(X,In,_)|Items], [X|List]) :- '$holds'(In), picked(Items, List).
picked([maybe(_,_,Out)|Items], List) :- '$holds'(Out), picked(Items, List).
