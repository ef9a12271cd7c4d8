% Collecting, aggregating and limiting the solutions of a goal.

findall(Template, Goal, List, Tail) :- findall(Template, Goal, Found), append(Found, Tail, List).

bagof(Template, Goal, Bag) :- '$bagof'(bag, Template, Goal, Bag).
setof(Template, Goal, Set) :- '$bagof'(set, Template, Goal, Bag), sort(Bag, Set).

'$bagof'(Kind, Template, Goal, Bag) :-
    '$strip_quantifiers'(Goal, Template, Bound, Inner),
    term_variables(Bound, Hidden), term_variables(Hidden-Inner, All), append(Hidden, Free, All),
    (   Free == []
    ->  '$collect'(Kind, Template, Inner, Found), Found \== [], Bag = Found
    ;   '$collect'(Kind, Free-Template, Inner, Pairs), '$share_variables'(Pairs, _), keysort(Pairs, Sorted),
        group_pairs_by_key(Sorted, Groups), member(Free-Bag, Groups)
    ).

% Where neither order nor repetition matters, an implicit table need not be looked through.
'$collect'(bag, Template, Goal, List) :- findall(Template, Goal, List).
'$collect'(set, Template, Goal, List) :- '$findall_set'(Template, Goal, List).

'$strip_quantifiers'(Goal, Bound, AllBound, Inner) :-
    (   var(Goal) -> instantiation_error(Goal)
    ;   Goal = Variables^Rest -> '$strip_quantifiers'(Rest, Bound-Variables, AllBound, Inner)
    ;   Goal = _:Rest, nonvar(Rest), Rest = _^_ -> '$strip_quantifiers'(Rest, Bound, AllBound, Inner)
    ;   AllBound = Bound, Inner = Goal
    ).

% Keys that are variants become identical when all of them draw their variables from one list.
'$share_variables'([], _).
'$share_variables'([Key-_|Pairs], Pool) :-
    term_variables(Key, Variables), append(Variables, _, Pool), '$share_variables'(Pairs, Pool).

aggregate_all(Spec, Goal, Result) :-
    '$aggregate_template'(Spec, Template),
    '$strip_quantifiers'(Goal, _, _, Inner),
    ( functor(Spec, Name, 1), memberchk(Name, [set, max, min]) -> Kind = set ; Kind = bag ),
    '$collect'(Kind, Template, Inner, Values),
    '$aggregate'(Spec, Values, Result).

aggregate_all(Spec, Discriminator, Goal, Result) :-
    '$aggregate_template'(Spec, Template),
    findall(Discriminator-Template, Goal, Pairs), sort(Pairs, Distinct), pairs_values(Distinct, Values),
    '$aggregate'(Spec, Values, Result).

aggregate(Spec, Goal, Result) :-
    '$aggregate_template'(Spec, Template), bagof(Template, Goal, Values), '$aggregate'(Spec, Values, Result).

aggregate(Spec, Discriminator, Goal, Result) :-
    '$aggregate_template'(Spec, Template), setof(Discriminator-Template, Goal, Pairs), pairs_values(Pairs, Values),
    '$aggregate'(Spec, Values, Result).

'$aggregate_template'(Spec, Template) :-
    (   var(Spec) -> instantiation_error(Spec)
    ;   Spec == count -> Template = 1
    ;   Spec =.. [Name, Template], memberchk(Name, [count, sum, max, min, bag, set]) -> true
    ;   Spec =.. [Name, Value, Witness], memberchk(Name, [max, min]) -> Template = Value-Witness
    ;   compound(Spec) -> Spec =.. [_|Specs], maplist('$aggregate_template', Specs, Template)
    ;   type_error(aggregate, Spec)
    ).

'$aggregate'(count, Values, Count) :- !, length(Values, Count).
'$aggregate'(count(_), Values, Count) :- !, length(Values, Count).
'$aggregate'(sum(_), Values, Sum) :- !, sum_list(Values, Sum).
'$aggregate'(bag(_), Values, Bag) :- !, Bag = Values.
'$aggregate'(set(_), Values, Set) :- !, sort(Values, Set).
'$aggregate'(max(_), Values, Max) :- !, '$comparable'(Values, Keys), max_member(Max, Keys).
'$aggregate'(min(_), Values, Min) :- !, '$comparable'(Values, Keys), min_member(Min, Keys).
'$aggregate'(max(_, _), Pairs, Max) :- !, '$extreme'(@>=, Pairs, Value-Witness), Max = max(Value, Witness).
'$aggregate'(min(_, _), Pairs, Min) :- !, '$extreme'(@=<, Pairs, Value-Witness), Min = min(Value, Witness).
'$aggregate'(Spec, Rows, Result) :-
    Spec =.. [Name|Specs], '$aggregate_columns'(Specs, Rows, Results), Result =.. [Name|Results].

'$aggregate_columns'([], _, []).
'$aggregate_columns'([Spec|Specs], Rows, [Result|Results]) :-
    maplist('$cell', Rows, Column, Rests), '$aggregate'(Spec, Column, Result),
    '$aggregate_columns'(Specs, Rests, Results).
'$cell'([First|Rest], First, Rest).

% Expressions are compared by their values, and other terms in the standard order.
'$comparable'(Values, Keys) :-
    ( catch(maplist(is, Numbers, Values), error(_, _), fail) -> Keys = Numbers ; Keys = Values ).

'$extreme'(Order, Pairs, Best) :-
    pairs_keys_values(Pairs, Values, Witnesses), '$comparable'(Values, Keys), pairs_keys_values(Keyed, Keys, Witnesses),
    sort(1, Order, Keyed, [Best|_]).

foreach(Generator, Goal) :-
    term_variables(Generator, Own), term_variables(Own-Goal, All), append(Own, Shared, All),
    findall(Shared-Goal, Generator, Instances),
    maplist('$call_instance'(Shared), Instances).
'$call_instance'(Shared, Shared-Goal) :- call(Goal).

call_nth(Goal, Nth) :-
    '$new_counter'(Counter),
    (   integer(Nth) -> Nth > 0, call(Goal), '$count'(Counter, Nth), !
    ;   call(Goal), '$count'(Counter, Nth)
    ).

limit(Most, Goal) :- Most > 0, call_nth(Goal, Nth), ( Nth =:= Most -> ! ; true ).
offset(Skipped, Goal) :- call_nth(Goal, Nth), Nth > Skipped.

:- dynamic '$seen'/2.

distinct(Goal) :- distinct(Goal, Goal).
distinct(Witness, Goal) :-
    flag('$counter', Set, Set + 1),
    (   call(Goal), copy_term(Witness, Key), numbervars(Key), \+ '$seen'(Set, Key), assertz('$seen'(Set, Key))
    ;   retractall('$seen'(Set, _)), fail
    ).

group_by(By, Template, Goal, Bag) :-
    term_variables(By, Own), term_variables(Own-Goal, All), append(Own, Others, All), bagof(Template, Others^Goal, Bag).

order_by(Specs, Goal) :-
    findall(Specs-Goal, Goal, Found), length(Specs, Count), '$order_by'(Count, Specs, Found, Sorted),
    member(Specs-Goal, Sorted).
'$order_by'(N, Specs, Found, Sorted) :-
    (   N =:= 0 -> Sorted = Found
    ;   nth1(N, Specs, Spec), ( Spec = desc(_) -> Order = (@>=) ; Order = (@=<) ),
        map_list_to_pairs('$order_key'(N), Found, Keyed), sort(1, Order, Keyed, Resorted), pairs_values(Resorted, Next),
        Previous is N - 1, '$order_by'(Previous, Specs, Next, Sorted)
    ).
'$order_key'(N, Specs-_, Key) :- nth1(N, Specs, Key).
