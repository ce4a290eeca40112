% Two socks are drawn from a drawer, without replacement.
:- use_module(library(lists)).

sock(1,red). sock(2,red). sock(3,blue). sock(4,blue). sock(5,blue).

drawn(First,Second) :-
    findall(Sock, sock(Sock,_), Drawer),
    select_uniform(first, Drawer, First, Rest),
    select_uniform(second, Rest, Second, _).

pair(Colour) :- drawn(First,Second), sock(First,Colour), sock(Second,Colour).

query(pair(_)).
