% What every probabilistic program may call, and the helpers that rewritten clauses call.

'$answer'(_).

% The outcome at Position of a list that an LPAD annotation draws from, with the weights of all its outcomes.
'$uniform'(Values, Value, Position, Weights) :-
    length(Values, Count),
    findall(1/Count, '$position'(Values, 0, _, _), Shares),
    '$stored'(Shares, Weights),
    '$position'(Values, 0, Position, Value).
'$discrete'(Pairs, Value, Position, Weights) :-
    '$unzip'(Pairs, Values, Shares),
    '$stored'(Shares, Weights),
    '$position'(Values, 0, Position, Value).

'$position'([Value|_], Position, Position, Value).
'$position'([_|Values], Before, Position, Value) :- Next is Before + 1, '$position'(Values, Next, Position, Value).

'$unzip'([], [], []).
'$unzip'([Value:Weight|Pairs], [Value|Values], [Weight|Weights]) :- '$unzip'(Pairs, Values, Weights).

% Sato's PRISM has several ways to set a switch.
set_sw(Switch) :- set_sw(Switch, default).
set_sw_all :- set_sw(_, default).
set_sw_all(Pattern) :- set_sw(Pattern, default).
set_sw_all(Pattern, Weights) :- set_sw(Pattern, Weights).
fix_sw(Switch, Weights) :- set_sw(Switch, Weights), fix_sw(Switch).

% ProbLog's selection from a list: each element in turn is taken with its share of the weight that is left.
select_uniform(Id, Values, Value, Rest) :-
    findall(1, '$position'(Values, 0, _, _), Weights),
    select_weighted(Id, Weights, Values, Value, Rest).
select_weighted(Id, Pairs, Value, Rest) :-
    findall(Weight, '$position'(Pairs, 0, _, (Weight, _)), Weights),
    findall(Each, '$position'(Pairs, 0, _, (_, Each)), Values),
    select_weighted(Id, Weights, Values, Value, Rest).
select_weighted(Id, [Weight|Weights], [First|Others], Value, Rest) :-
    '$total'(Weights, Weight, Total),
    Total > 0,
    (   Others == []
    ->  Value = First, Rest = []
    ;   Key = select(Id, Weight, Weights, First, Others),
        (   Value = First, Rest = Others, '$choice'(0, 0, Key, [], [Weight/Total])
        ;   Rest = [First|Left], '$choice'(0, 1, Key, [], [Weight/Total]),
            select_weighted(Id, Weights, Others, Value, Left)
        )
    ).

'$total'([], Total, Total).
'$total'([Weight|Weights], Before, Total) :- '$total'(Weights, Before + Weight, Total).

% The solutions of a goal without repetitions, in each world; all/3 fails where there is none.
all(Template, Goal, List) :- '$distinct_findall'(Template, Goal, List), List \== [].
all_or_none(Template, Goal, List) :- '$distinct_findall'(Template, Goal, List).

% Each list of solutions that some of the worlds may have. A solution comes with the marks for its holding and not holding.
'$sublist'([], _, []).
'$sublist'([certain(Solution)|Rest], Worlds, [Solution|List]) :- '$sublist'(Rest, Worlds, List).
'$sublist'([maybe(Solution, Holds, _)|Rest], Worlds, [Solution|List]) :-
    '$assume'(Holds, Worlds, Fewer), '$sublist'(Rest, Fewer, List).
'$sublist'([maybe(_, _, Fails)|Rest], Worlds, List) :- '$assume'(Fails, Worlds, Fewer), '$sublist'(Rest, Fewer, List).

% Comparisons in a program that computes probabilities. A float may stand for one, whose true value then decides.
'$compare'(<, A, B) :- ( '$floats'(A, B) -> '$decide'(<, A, B) ; A < B ).
'$compare'(>, A, B) :- ( '$floats'(A, B) -> '$decide'(>, A, B) ; A > B ).
'$compare'(=<, A, B) :- ( '$floats'(A, B) -> '$decide'(=<, A, B) ; A =< B ).
'$compare'(>=, A, B) :- ( '$floats'(A, B) -> '$decide'(>=, A, B) ; A >= B ).
'$compare'(=:=, A, B) :- ( '$floats'(A, B) -> '$decide'(=:=, A, B) ; A =:= B ).
'$compare'(=\=, A, B) :- ( '$floats'(A, B) -> '$decide'(=\=, A, B) ; A =\= B ).

'$floats'(A, B) :- ( float(A) -> true ; float(B) ).

prob(Goal) :- subquery(Goal, P), format("Probability of ~q is: ~w~n", [Goal, P]).
log_prob(Goal) :- log_prob(Goal, L), format("Log-probability of ~q is: ~w~n", [Goal, L]).
db(Goal) :- call(Goal).
subquery(Goal, P) :- subquery(Goal, P, []).
subquery(Goal, P, Evidence, _Semiring, _Compiler) :- subquery(Goal, P, Evidence).

% ProbLog's view of a clause: its body without the choice that ends it, and the probability of that choice.
clause(Head, Body, Probability) :-
    ( var(Head) -> current_predicate(Name/Arity), functor(Head, Name, Arity) ; true ),
    clause(Head, Kept),
    '$as_written'(Kept, Body, Probability).
'$written_clause'(Head, Body) :- clause(Head, Body, _).

'$as_written'(Kept, Body, Probability) :-
    (   '$chosen'(Kept, Weight) -> Body = true, Probability = Weight
    ;   Kept = (Rest, Last), '$chosen'(Last, Weight) -> Body = Rest, Probability = Weight
    ;   Body = Kept, Probability = 1.0
    ).

'$chosen'(Goal, Weight) :- nonvar(Goal), Goal = '$choice'(_, Position, _, _, Weights), '$position'(Weights, 0, Position, Weight).

% ProbLog takes a list with an open end for a list.
'$open_list'(List) :- nonvar(List), ( List = [_|Rest] -> ( var(Rest) -> true ; '$open_list'(Rest) ) ; List == [] ).
