% Ordered sets, and association lists.

list_to_ord_set(List, Set) :- sort(List, Set).
ord_empty([]).
is_ordset(List) :- is_list(List), sort(List, Sorted), Sorted == List.
ord_memberchk(X, [Y|Ys]) :- ( X @> Y -> ord_memberchk(X, Ys) ; X == Y ).
ord_union(Sets, Union) :- append(Sets, All), sort(All, Union).
ord_union(Left, Right, Union) :- '$ord_merge'(Left, Right, keep(yes, yes, yes), Union).
ord_union(Left, Right, Union, New) :- ord_union(Left, Right, Union), ord_subtract(Right, Left, New).
ord_intersection(Left, Right, Common) :- '$ord_merge'(Left, Right, keep(no, yes, no), Common).
ord_intersection([First|Sets], Common) :- foldl(ord_intersection, Sets, First, Common).
ord_intersection(Left, Right, Common, New) :- ord_intersection(Left, Right, Common), ord_subtract(Right, Left, New).
ord_seteq(Left, Right) :- Left == Right.
ord_subtract(Left, Right, Own) :- '$ord_merge'(Left, Right, keep(yes, no, no), Own).
ord_symdiff(Left, Right, Either) :- '$ord_merge'(Left, Right, keep(yes, no, yes), Either).
ord_add_element(Set, X, Larger) :- ord_union(Set, [X], Larger).
ord_insert(Set, X, Larger) :- ord_union(Set, [X], Larger).
ord_del_element(Set, X, Smaller) :- ord_subtract(Set, [X], Smaller).
ord_selectchk(X, Set, Smaller) :- ord_memberchk(X, Set), ord_subtract(Set, [X], Smaller).
ord_subset(Part, Whole) :- ord_subtract(Part, Whole, []).
ord_disjoint(Left, Right) :- ord_intersection(Left, Right, []).
ord_intersect(Left, Right) :- \+ ord_disjoint(Left, Right).

% keep(Left, Both, Right) says which elements of two sets the result has.
'$ord_merge'([], Right, keep(_, _, Keep), Merged) :- ( Keep == yes -> Merged = Right ; Merged = [] ).
'$ord_merge'([X|Xs], Right, Rule, Merged) :-
    Rule = keep(Own, Both, Other),
    (   Right == [] -> ( Own == yes -> Merged = [X|Xs] ; Merged = [] )
    ;   Right = [Y|Ys],
        (   X @< Y -> '$keep'(Own, X, Merged, Rest), '$ord_merge'(Xs, Right, Rule, Rest)
        ;   X == Y -> '$keep'(Both, X, Merged, Rest), '$ord_merge'(Xs, Ys, Rule, Rest)
        ;   '$keep'(Other, Y, Merged, Rest), '$ord_merge'([X|Xs], Ys, Rule, Rest)
        )
    ).
'$keep'(yes, X, [X|Rest], Rest).
'$keep'(no, _, Rest, Rest).

% An association list is an AVL tree: `t`, or t(Key, Value, Height, Left, Right).

empty_assoc(t).
is_assoc(Tree) :- nonvar(Tree), ( Tree == t -> true ; Tree = t(_, _, _, _, _) ).

get_assoc(Key, Tree, Value) :- ( var(Tree) -> instantiation_error(Tree) ; '$get_assoc'(Tree, Key, Value) ).
'$get_assoc'(t(Here, Found, _, Left, Right), Key, Value) :-
    ( Key @< Here -> '$get_assoc'(Left, Key, Value) ; Key == Here -> Value = Found ; '$get_assoc'(Right, Key, Value) ).

get_assoc(Key, Tree, Old, New, Value) :- get_assoc(Key, Tree, Old), put_assoc(Key, Tree, Value, New).

put_assoc(Key, Tree, Value, New) :- ( is_assoc(Tree) -> '$put_assoc'(Tree, Key, Value, New) ; type_error(assoc, Tree) ).
'$put_assoc'(t, Key, Value, t(Key, Value, 1, t, t)).
'$put_assoc'(t(Here, Old, Height, Left, Right), Key, Value, New) :-
    (   Key @< Here -> '$put_assoc'(Left, Key, Value, Grown), '$balance'(Here, Old, Grown, Right, New)
    ;   Key == Here -> New = t(Key, Value, Height, Left, Right)
    ;   '$put_assoc'(Right, Key, Value, Grown), '$balance'(Here, Old, Left, Grown, New)
    ).

del_assoc(Key, t(Here, Found, _, Left, Right), Value, New) :-
    (   Key @< Here -> del_assoc(Key, Left, Value, Shrunk), '$balance'(Here, Found, Shrunk, Right, New)
    ;   Key @> Here -> del_assoc(Key, Right, Value, Shrunk), '$balance'(Here, Found, Left, Shrunk, New)
    ;   Value = Found,
        ( del_min_assoc(Right, Next, Its, Shrunk) -> '$balance'(Next, Its, Left, Shrunk, New) ; New = Left )
    ).
del_min_assoc(Tree, Key, Value, New) :- min_assoc(Tree, Key, Value), '$drop_min'(Tree, New).
del_max_assoc(Tree, Key, Value, New) :- max_assoc(Tree, Key, Value), del_assoc(Key, Tree, _, New).
'$drop_min'(t(Key, Value, _, Left, Right), New) :-
    ( Left == t -> New = Right ; '$drop_min'(Left, Shrunk), '$balance'(Key, Value, Shrunk, Right, New) ).

min_assoc(t(Here, Found, _, Left, _), Key, Value) :-
    ( Left == t -> Key-Value = Here-Found ; min_assoc(Left, Key, Value) ).
max_assoc(t(Here, Found, _, _, Right), Key, Value) :-
    ( Right == t -> Key-Value = Here-Found ; max_assoc(Right, Key, Value) ).

'$height'(t, 0).
'$height'(t(_, _, Height, _, _), Height).

'$node'(Key, Value, Left, Right, t(Key, Value, Height, Left, Right)) :-
    '$height'(Left, L), '$height'(Right, R), ( L > R -> Height is L + 1 ; Height is R + 1 ).

'$balance'(Key, Value, Left, Right, Tree) :-
    '$height'(Left, L), '$height'(Right, R),
    (   L > R + 1 -> '$lift_left'(Left, Key, Value, Right, Tree)
    ;   R > L + 1 -> '$lift_right'(Right, Key, Value, Left, Tree)
    ;   L > R -> Height is L + 1, Tree = t(Key, Value, Height, Left, Right)
    ;   Height is R + 1, Tree = t(Key, Value, Height, Left, Right)
    ).

'$lift_left'(t(K, V, _, Outer, Inner), Key, Value, Right, Tree) :-
    '$height'(Outer, O), '$height'(Inner, I),
    (   O >= I -> '$node'(Key, Value, Inner, Right, Lower), '$node'(K, V, Outer, Lower, Tree)
    ;   Inner = t(Top, Its, _, A, B), '$node'(K, V, Outer, A, L), '$node'(Key, Value, B, Right, R),
        '$node'(Top, Its, L, R, Tree)
    ).
'$lift_right'(t(K, V, _, Inner, Outer), Key, Value, Left, Tree) :-
    '$height'(Outer, O), '$height'(Inner, I),
    (   O >= I -> '$node'(Key, Value, Left, Inner, Lower), '$node'(K, V, Lower, Outer, Tree)
    ;   Inner = t(Top, Its, _, A, B), '$node'(Key, Value, Left, A, L), '$node'(K, V, B, Outer, R),
        '$node'(Top, Its, L, R, Tree)
    ).

list_to_assoc(Pairs, Tree) :-
    sort(1, @<, Pairs, Distinct),
    ( same_length(Pairs, Distinct) -> foldl('$put_pair', Distinct, t, Tree) ; domain_error(unique_key_pairs, Pairs) ).
ord_list_to_assoc(Pairs, Tree) :- list_to_assoc(Pairs, Tree).
'$put_pair'(Key-Value, Tree, New) :- '$put_assoc'(Tree, Key, Value, New).

assoc_to_list(Tree, Pairs) :- '$assoc_pairs'(Tree, Pairs, []).
'$assoc_pairs'(t, Pairs, Pairs).
'$assoc_pairs'(t(Key, Value, _, Left, Right), Pairs, Tail) :-
    '$assoc_pairs'(Left, Pairs, [Key-Value|Rest]), '$assoc_pairs'(Right, Rest, Tail).
assoc_to_keys(Tree, Keys) :- assoc_to_list(Tree, Pairs), pairs_keys(Pairs, Keys).
assoc_to_values(Tree, Values) :- assoc_to_list(Tree, Pairs), pairs_values(Pairs, Values).
gen_assoc(Key, Tree, Value) :- assoc_to_list(Tree, Pairs), member(Key-Value, Pairs).

map_assoc(Goal, Tree) :- assoc_to_values(Tree, Values), maplist(Goal, Values).
map_assoc(_, t, t).
map_assoc(Goal, t(Key, Old, Height, A, B), t(Key, New, Height, C, D)) :-
    map_assoc(Goal, A, C), call(Goal, Old, New), map_assoc(Goal, B, D).
