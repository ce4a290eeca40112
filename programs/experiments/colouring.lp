% Three colours for a strip of triangles whose edges are uncertain.
node(1..N) :- size(N).
0.7::edge(X, Y) :- node(X), node(Y), Y = X + 1..X + 2.
colour(X, red) ; colour(X, green) ; colour(X, blue) :- node(X).
:- edge(X, Y), colour(X, C), colour(Y, C).
ends_agree :- size(N), colour(1, C), colour(N, C).
#query(ends_agree).
