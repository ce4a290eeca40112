% Each of the staff turns up with probability 0.3. At least 70% of those who do are on call, and nothing is
% known about which. The experiment programs/experiments/answer-sets.toml lets the staff grow.

#const n = 40.

0.3::present(1..n).
(on_call(X) | present(X))[0.7, 1].

#query(on_call(1)).
