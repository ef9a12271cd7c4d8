% The predicates that only a file for Sato's PRISM has.

% Cyclic explanation graphs need no predicates of their own here.
lin_prob(Goal) :- prob(Goal).
lin_prob(Goal, P) :- prob(Goal, P).
nonlin_prob(Goal) :- prob(Goal).
nonlin_prob(Goal, P) :- prob(Goal, P).

get_values1(Switch, Values) :- get_values(Switch, Values).
get_sw(Switch, [Status, Values, Weights]) :- get_sw(Switch, Status, Values, Weights).
random_set_seed(Seed) :- set_random(seed(Seed)).

% Learning has no priors.
set_sw_a(_, _).
set_sw_d(_, _).
set_sw_all_a(_, _).
set_sw_all_d(_, _).
