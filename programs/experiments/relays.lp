% A chain of head cycles: a live stage powers one of two lines, and a short circuit joins them.
stage(1..N) :- size(N).
0.1::short(I) :- stage(I).
0.9::spare(I) :- stage(I).
live(1).
upper(I) ; lower(I) :- live(I), stage(I).
upper(I) :- lower(I), short(I).
lower(I) :- upper(I), short(I).
live(I + 1) :- upper(I).
live(I + 1) :- lower(I), spare(I).
lit :- size(N), live(N + 1).
#query(lit).
