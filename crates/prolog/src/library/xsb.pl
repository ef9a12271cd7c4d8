% XSB's declarations, and its names for what SWI-Prolog has too.

import(_).
export(_).
index(_).
index(_, _).
use_subsumptive_tabling(Predicates) :- table(Predicates).
use_variant_tabling(Predicates) :- table(Predicates).

sk_not(Goal) :- tnot(Goal).
tfindall(Template, Goal, List) :- findall(Template, Goal, List).

% Tables each static predicate that can call itself.
auto_table :-
    findall(Name/Arity,
            (   current_predicate(Name/Arity), functor(Head, Name, Arity),
                \+ predicate_property(Head, dynamic), \+ predicate_property(Head, tabled),
                '$leads_to'(Name/Arity, Name/Arity)
            ),
            Recursive),
    abolish_all_tables,
    table(Recursive).

:- table '$leads_to'/2, '$calls'/2.
'$leads_to'(From, To) :- '$calls'(From, Next), ( Next = To ; '$leads_to'(Next, To) ).

'$calls'(Name/Arity, Callee) :- functor(Head, Name, Arity), clause(Head, Body), '$called'(Body, Callee).

'$called'(Goal, Callee) :-
    callable(Goal),
    functor(Goal, Name, Arity),
    (   memberchk(Name/Arity, [(',')/2, (;)/2, (->)/2, (\+)/1, (not)/1, tnot/1, sk_not/1, call/1, once/1, forall/2])
    ->  arg(_, Goal, Inner), '$called'(Inner, Callee)
    ;   current_predicate(Name/Arity), Callee = Name/Arity
    ).
