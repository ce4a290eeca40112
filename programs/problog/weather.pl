% A Markov chain that counts down from the day that is asked about.
0.5::weather(0,dry); 0.5::weather(0,wet).
0.8::weather(Day,dry); 0.2::weather(Day,wet) :- Day > 0, Before is Day - 1, weather(Before,dry).
0.4::weather(Day,dry); 0.6::weather(Day,wet) :- Day > 0, Before is Day - 1, weather(Before,wet).

evidence(weather(1,wet)).
query(weather(3,_)).
