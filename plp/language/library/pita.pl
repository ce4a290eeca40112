% What cplint's programs call.
:- module(pita, [prob/2, prob/3, db/1]).

prob(Goal, Probability) :- subquery(Goal, Probability).
prob(Goal, Given, Probability) :- literals(Given, Evidence, []), subquery(Goal, Probability, Evidence).

literals(Given, Literals, Rest) :-
    (   nonvar(Given), Given = (First, Second)
    ->  literals(First, Literals, Later), literals(Second, Later, Rest)
    ;   Given == true -> Literals = Rest
    ;   Literals = [Given|Rest]
    ).

db(Goal) :- call(Goal).
