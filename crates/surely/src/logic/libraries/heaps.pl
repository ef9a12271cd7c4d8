% Priority queues as pairing heaps: heap(Tree, Size), where a tree is `nil` or t(Key, Priority, Trees).

empty_heap(heap(nil, 0)).
singleton_heap(heap(t(Key, Priority, []), 1), Priority, Key).
heap_size(heap(_, Size), Size).
min_of_heap(heap(t(Key, Priority, _), _), Priority, Key).

add_to_heap(Heap, Priority, Key, Larger) :- singleton_heap(New, Priority, Key), merge_heaps(Heap, New, Larger).

get_from_heap(heap(t(Key, Priority, Trees), Size), Priority, Key, heap(Tree, Smaller)) :-
    '$pair_trees'(Trees, Tree), Smaller is Size - 1.

merge_heaps(heap(Left, M), heap(Right, N), heap(Tree, Size)) :- '$meld'(Left, Right, Tree), Size is M + N.

list_to_heap(Pairs, Heap) :- foldl('$add_pair', Pairs, heap(nil, 0), Heap).
'$add_pair'(Priority-Key, Heap, Larger) :- add_to_heap(Heap, Priority, Key, Larger).

heap_to_list(Heap, Pairs) :-
    ( get_from_heap(Heap, Priority, Key, Rest) -> Pairs = [Priority-Key|More], heap_to_list(Rest, More) ; Pairs = [] ).

'$meld'(Left, Right, Tree) :-
    (   Left = t(K, P, Below), Right = t(L, Q, Under)
    ->  ( P @< Q -> Tree = t(K, P, [Right|Below]) ; Tree = t(L, Q, [Left|Under]) )
    ;   Left == nil -> Tree = Right
    ;   Tree = Left
    ).

'$pair_trees'([], nil).
'$pair_trees'([First|Trees], Tree) :-
    (   Trees = [Second|Others]
    ->  '$meld'(First, Second, Pair), '$pair_trees'(Others, Rest), '$meld'(Pair, Rest, Tree)
    ;   Tree = First
    ).
