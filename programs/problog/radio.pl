% A message is relayed between masts. A hop is less likely the longer it is, and ice can silence a mast.
mast(harbour,0). mast(hill,4). mast(tower,6). mast(farm,10).

P::hop(A,B) :- mast(A,X), mast(B,Y), X < Y, P is 2 / (2 + Y - X).

0.2::ice.
hears(harbour).
hears(B) :- hop(A,B), hears(A).
0.5::\+hears(hill) :- ice.

query(hears(_)).
