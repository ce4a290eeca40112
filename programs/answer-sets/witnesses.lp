% Who took the key: Ann, Bob or Cyd?

% The porter is reliable with probability 0.8. He saw Ann or Bob, and cannot say which.
0.8::porter_reliable.
took(ann) ; took(bob) :- porter_reliable.

% If he is not, it was any one of the three.
took(ann) ; took(bob) ; took(cyd) :- not porter_reliable.

#show took/1.

#query(took(ann)).
#query(took(cyd)).
#query(not took(cyd)).
