% Interval facts under evidence: was the first sensor faulty, given that a fifth of them or more were?
[0.1, 0.3]::faulty(1..N) :- size(N).
many :- size(N), #count { X : faulty(X) } >= N / 5.
#query(faulty(1) | many).
