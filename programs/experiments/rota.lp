% At least 70% of those present are on call.
0.3::present(1..N) :- size(N).
{ on_call(X) } :- present(X).
:- #count { X : on_call(X) } = C, #count { X : present(X) } = P, 10*C < 7*P.
#query(on_call(1)).
