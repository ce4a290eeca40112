% These clauses join the program's own for Scope:Goal.
:- module(scope, [(:)/2]).

Scope:Goal :- nonvar(Goal), Goal = (First, Second), Scope:First, Scope:Second.

% A list of scopes is their union, in any order, and one scope is the same as a list of it alone.
Scopes:Goal :- is_list(Scopes), select(Scope, Scopes, Others), (Scope:Goal ; [Scope|Others]:Goal).
Scope:Goal :- nonvar(Scope), \+ is_list(Scope), [Scope]:Goal.

% What is defined outside any scope holds in each.
_:Goal :- nonvar(Goal), try_call(Goal).
