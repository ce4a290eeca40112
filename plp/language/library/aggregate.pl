% What a head such as total(sum<X>) may apply. aggregate/5 is in the registry of built-ins.
:- module(aggregate, [sum/2, avg/2, min/2, max/2]).

sum(Numbers, Sum) :- sum_list(Numbers, Sum).
avg(Numbers, Mean) :- sum_list(Numbers, Sum), length(Numbers, Count), Mean is Sum / Count.
min(Numbers, Least) :- min_list(Numbers, Least).
max(Numbers, Most) :- max_list(Numbers, Most).
