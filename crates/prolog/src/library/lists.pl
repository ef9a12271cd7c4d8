% Lists and pairs.

append([], List, List).
append([X|Xs], List, [X|Rest]) :- append(Xs, List, Rest).

append(Lists, List) :- must_be(list, Lists), '$append_all'(Lists, List).
'$append_all'([], []).
'$append_all'([First|Lists], List) :- append(First, Rest, List), '$append_all'(Lists, Rest).

prefix(Prefix, List) :- append(Prefix, _, List).

% The next cell goes first, so that the last element leaves no choice point.
member(X, [First|Rest]) :- '$member'(Rest, X, First).
'$member'(_, X, X).
'$member'([Next|Rest], X, _) :- '$member'(Rest, X, Next).

memberchk(X, [First|Rest]) :- ( X = First -> true ; memberchk(X, Rest) ).

length(List, Length) :-
    '$skip_list'(Known, List, Tail),
    (   nonvar(Length), \+ integer(Length) -> type_error(integer, Length)
    ;   Tail == [] -> Length = Known
    ;   nonvar(Tail) -> type_error(list, List)
    ;   var(Length) -> Tail \== Length, '$grow_list'(Tail, Known, Length)
    ;   Length < 0 -> domain_error(not_less_than_zero, Length)
    ;   Missing is Length - Known, Missing >= 0, '$fresh_list'(Missing, Tail)
    ).
'$grow_list'([], N, N).
'$grow_list'([_|Tail], N, Length) :- Next is N + 1, '$grow_list'(Tail, Next, Length).
'$fresh_list'(N, List) :- ( N =:= 0 -> List = [] ; List = [_|Tail], Next is N - 1, '$fresh_list'(Next, Tail) ).

proper_length(List, Length) :- is_list(List), length(List, Length).

same_length([], []).
same_length([_|Xs], [_|Ys]) :- same_length(Xs, Ys).

reverse(List, Reversed) :- ( is_list(List) -> true ; same_length(List, Reversed) ), '$reverse'(List, [], Reversed).
'$reverse'([], Reversed, Reversed).
'$reverse'([X|Xs], Done, Reversed) :- '$reverse'(Xs, [X|Done], Reversed).

nth0(Index, List, X) :- '$nth_from'(Index, 0, List, X).
nth1(Index, List, X) :- '$nth_from'(Index, 1, List, X).
'$nth_from'(Index, Base, List, X) :-
    (   integer(Index) -> '$natural'(Index), Skip is Index - Base, Skip >= 0, '$nth_known'(Skip, List, X)
    ;   var(Index) -> List = [First|Rest], '$nth_each'(Rest, First, X, Base, Index)
    ;   type_error(integer, Index)
    ).
'$nth_known'(Skip, [First|Rest], X) :- ( Skip =:= 0 -> X = First ; Next is Skip - 1, '$nth_known'(Next, Rest, X) ).
'$nth_each'(_, X, X, Index, Index).
'$nth_each'([First|Rest], _, X, At, Index) :- Next is At + 1, '$nth_each'(Rest, First, X, Next, Index).

nth0(Index, List, X, Rest) :-
    (   var(Index) -> append(Before, [X|After], List), append(Before, After, Rest), length(Before, Index)
    ;   length(Before, Index), append(Before, [X|After], List), append(Before, After, Rest)
    ).
nth1(Index, List, X, Rest) :-
    ( var(Index) -> nth0(Skip, List, X, Rest), Index is Skip + 1 ; succ(Skip, Index), nth0(Skip, List, X, Rest) ).

last([First|Rest], Last) :- '$last'(Rest, First, Last).
'$last'([], Last, Last).
'$last'([Next|Rest], _, Last) :- '$last'(Rest, Next, Last).

nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|Rest]) :- nextto(X, Y, Rest).

select(X, [First|Rest], Others) :- '$select'(Rest, First, X, Others).
'$select'(Rest, X, X, Rest).
'$select'([Next|Rest], First, X, [First|Others]) :- '$select'(Rest, Next, X, Others).

select(X, [X|Rest], Y, [Y|Rest]).
select(X, [First|Xs], Y, [First|Ys]) :- select(X, Xs, Y, Ys).

selectchk(X, List, Others) :- select(X, List, Found), !, Others = Found.
selectchk(X, Xs, Y, Ys) :- select(X, Xs, Y, Ys), !.

permutation(List, Permuted) :- same_length(List, Permuted), '$permutation'(List, Permuted).
'$permutation'([], []).
'$permutation'([Y|Ys], [X|Xs]) :- select(X, [Y|Ys], Others), '$permutation'(Others, Xs).

delete([], _, []).
delete([X|Xs], Unwanted, Kept) :- ( X \= Unwanted -> Kept = [X|Rest] ; Kept = Rest ), delete(Xs, Unwanted, Rest).

flatten(Nested, Flat) :- '$flatten'(Nested, Found, []), Flat = Found.
'$flatten'(X, Flat, Tail) :-
    (   var(X) -> Flat = [X|Tail]
    ;   X == [] -> Flat = Tail
    ;   X = [First|Rest] -> '$flatten'(First, Flat, Middle), '$flatten'(Rest, Middle, Tail)
    ;   Flat = [X|Tail]
    ).

numlist(Low, High, List) :- must_be(integer, Low), must_be(integer, High), Low =< High, '$numlist'(Low, High, List).
'$numlist'(N, High, [N|Rest]) :- ( N =:= High -> Rest = [] ; Next is N + 1, '$numlist'(Next, High, Rest) ).

sum_list(List, Sum) :- '$sum'(List, 0, Sum).
sumlist(List, Sum) :- '$sum'(List, 0, Sum).
'$sum'([], Sum, Sum).
'$sum'([X|Xs], Partial, Sum) :- Next is Partial + X, '$sum'(Xs, Next, Sum).

max_list([First|Rest], Max) :- foldl('$max', Rest, First, Max).
min_list([First|Rest], Min) :- foldl('$min', Rest, First, Min).
max_member(Max, [First|Rest]) :- foldl('$later', Rest, First, Max).
min_member(Min, [First|Rest]) :- foldl('$earlier', Rest, First, Min).
max_member(AtMost, Max, [First|Rest]) :- foldl('$greater'(AtMost), Rest, First, Max).
min_member(AtMost, Min, [First|Rest]) :- foldl('$lesser'(AtMost), Rest, First, Min).
'$greater'(AtMost, X, Y, Max) :- ( call(AtMost, X, Y) -> Max = Y ; Max = X ).
'$lesser'(AtMost, X, Y, Min) :- ( call(AtMost, Y, X) -> Min = Y ; Min = X ).
'$max'(X, Y, Max) :- Max is max(Y, X).
'$min'(X, Y, Min) :- Min is min(Y, X).
'$later'(X, Y, Max) :- ( X @> Y -> Max = X ; Max = Y ).
'$earlier'(X, Y, Min) :- ( X @< Y -> Min = X ; Min = Y ).

% Sets as unordered lists

is_set(List) :- is_list(List), sort(List, Sorted), same_length(List, Sorted).

list_to_set(List, Set) :-
    must_be(list, List), '$numbered'(List, 0, Numbered), sort(1, @<, Numbered, Firsts), sort(2, @<, Firsts, InOrder),
    pairs_keys(InOrder, Set).
'$numbered'([], _, []).
'$numbered'([X|Xs], N, [X-N|Rest]) :- Next is N + 1, '$numbered'(Xs, Next, Rest).

subtract([], _, []).
subtract([X|Xs], Ys, Kept) :- ( memberchk(X, Ys) -> Kept = Rest ; Kept = [X|Rest] ), subtract(Xs, Ys, Rest).

intersection([], _, []).
intersection([X|Xs], Ys, Kept) :- ( memberchk(X, Ys) -> Kept = [X|Rest] ; Kept = Rest ), intersection(Xs, Ys, Rest).

union(Xs, Ys, Union) :- subtract(Xs, Ys, Own), append(Own, Ys, Union).

subset([], _).
subset([X|Xs], Ys) :- memberchk(X, Ys), subset(Xs, Ys).

predsort(Compare, List, Sorted) :-
    (   List = [_, _|_]
    ->  length(List, Length), Half is Length // 2, length(Front, Half), append(Front, Back, List),
        predsort(Compare, Front, Left), predsort(Compare, Back, Right), '$predmerge'(Left, Right, Compare, Sorted)
    ;   Sorted = List
    ).
'$predmerge'([], Right, _, Right).
'$predmerge'([X|Xs], Right, Compare, Merged) :-
    (   Right = [Y|Ys]
    ->  once(call(Compare, Order, X, Y)),
        (   Order == (<) -> Merged = [X|Rest], '$predmerge'(Xs, Right, Compare, Rest)
        ;   Order == (>) -> Merged = [Y|Rest], '$predmerge'([X|Xs], Ys, Compare, Rest)
        ;   Order == (=), '$predmerge'([X|Xs], Ys, Compare, Merged)
        )
    ;   Merged = [X|Xs]
    ).

clumped([], []).
clumped([X|Xs], [X-Count|Counts]) :- '$clump'(Xs, X, 1, Count, Rest), clumped(Rest, Counts).
'$clump'(List, X, Seen, Count, Rest) :-
    ( List = [Y|Ys], Y == X -> Next is Seen + 1, '$clump'(Ys, X, Next, Count, Rest) ; Count = Seen, Rest = List ).

% Pairs

pairs_keys_values([], [], []).
pairs_keys_values([Key-Value|Pairs], [Key|Keys], [Value|Values]) :- pairs_keys_values(Pairs, Keys, Values).
pairs_keys(Pairs, Keys) :- pairs_keys_values(Pairs, Keys, _).
pairs_values(Pairs, Values) :- pairs_keys_values(Pairs, _, Values).

transpose_pairs(Pairs, Transposed) :-
    pairs_keys_values(Pairs, Keys, Values), pairs_keys_values(Flipped, Values, Keys), keysort(Flipped, Transposed).

map_list_to_pairs(Function, Values, Pairs) :- maplist(Function, Values, Keys), pairs_keys_values(Pairs, Keys, Values).

group_pairs_by_key([], []).
group_pairs_by_key([Key-Value|Pairs], [Key-[Value|Values]|Groups]) :-
    '$same_key'(Pairs, Key, Values, Rest), group_pairs_by_key(Rest, Groups).
'$same_key'(Pairs, Key, Values, Rest) :-
    (   Pairs = [Other-Value|More], Other == Key -> Values = [Value|Others], '$same_key'(More, Key, Others, Rest)
    ;   Values = [], Rest = Pairs
    ).

option(Option, Options) :- select_option(Option, Options, _).
option(Option, Options, Default) :- select_option(Option, Options, _, Default).
select_option(Option, Options, Rest) :- '$select_option'(Option, Options, Given, Rest), Option = Given.
select_option(Option, Options, Rest, Default) :-
    ( '$select_option'(Option, Options, Given, Rest) -> Option = Given ; arg(1, Option, Default), Rest = Options ).
'$select_option'(Option, Options, Given, Rest) :-
    functor(Option, Name, Arity), functor(Given, Name, Arity),
    ( selectchk(Given, Options, Rest) -> true ; Given =.. [Name, Value], selectchk(Name = Value, Options, Rest) ).
