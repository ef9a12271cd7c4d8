% Control, terms, the database and tables. Helpers start with a dollar, as a goal that is passed to another predicate
% is looked up among the user's predicates first.

repeat.
repeat :- repeat.

Module:Goal :- call(Module:Goal).
_^Goal :- call(Goal).

apply(Closure, Extra) :- Goal =.. [call, Closure|Extra], call(Goal).

% The cleanup follows the first solution, so a second one would be that of another program.
setup_call_cleanup(Setup, Goal, Cleanup) :-
    once(Setup),
    '$new_counter'(Counter),
    (   catch(Goal, Ball, true)
    *-> ( '$count'(Counter, 1) -> ignore(Cleanup) ; var(Ball) -> '$second_solution' ; true ),
        ( var(Ball) -> true ; throw(Ball) )
    ;   ignore(Cleanup),
        fail
    ).
call_cleanup(Goal, Cleanup) :- setup_call_cleanup(true, Goal, Cleanup).

catch_with_backtrace(Goal, Catcher, Recovery) :- catch(Goal, Catcher, Recovery).
time(Goal) :- call(Goal).
assertion(Goal) :- ( \+ Goal -> throw(error(assertion_failed(Goal), _)) ; true ).

[File|Files] :- consult([File|Files]).
initialization(Goal) :- call(Goal).
initialization(Goal, _) :- call(Goal).
module_transparent(_).
volatile(_).
meta_predicate(_).
public(_).
mode(_).
style_check(_).
set_stream(_, _).
garbage_collect.
flush_output(_) :- flush_output.
current_output(current_output).
unknown(Action) :- set_prolog_flag(unknown, Action).
unknown(Old, New) :- '$flags'(Old, _), unknown(New).
dynamic(Named, Options) :- ( memberchk(incremental(true), Options) -> dynamic(Named as incremental) ; dynamic(Named) ).

current_op(Priority, Type, Name) :- '$operators'(All), member(op(Priority, Type, Name), All).

current_prolog_flag(unknown, Action) :- '$flags'(Action, _).
current_prolog_flag(double_quotes, Form) :- '$flags'(_, Form).
current_prolog_flag(bounded, false).
current_prolog_flag(max_integer, Value) :- Value is max_integer.
current_prolog_flag(min_integer, Value) :- Value is min_integer.
current_prolog_flag(argv, []).

:- dynamic '$reading'/2.

statistics(Key, Value) :-
    must_be(oneof([cputime, process_cputime, inferences, runtime, walltime, real_time]), Key),
    (   Key == inferences -> '$steps'(Value)
    ;   ( Key == cputime ; Key == process_cputime ) -> Value is cputime
    ;   '$clock'(Key, Now), ( retract('$reading'(Key, Last)) -> true ; Key == runtime -> Last = 0 ; Last = Now ),
        assertz('$reading'(Key, Now)), Since is Now - Last, Value = [Now, Since]
    ).
'$clock'(runtime, Milliseconds) :- Milliseconds is truncate(cputime * 1000).
'$clock'(walltime, Milliseconds) :- get_time(Seconds), Milliseconds is truncate(Seconds * 1000).
'$clock'(real_time, Seconds) :- get_time(Now), Seconds is truncate(Now).

% Errors

type_error(Type, Culprit) :- throw(error(type_error(Type, Culprit), _)).
domain_error(Domain, Culprit) :- throw(error(domain_error(Domain, Culprit), _)).
existence_error(Kind, Culprit) :- throw(error(existence_error(Kind, Culprit), _)).
permission_error(Action, Kind, Culprit) :- throw(error(permission_error(Action, Kind, Culprit), _)).
instantiation_error(_) :- throw(error(instantiation_error, _)).

must_be(Type, Term) :- is_of_type(Type, Term), !.
must_be(_, Term) :- var(Term), !, instantiation_error(Term).
must_be(ground, Term) :- !, instantiation_error(Term).
must_be(list, Term) :- '$skip_list'(_, Term, Tail), var(Tail), !, instantiation_error(Term).
must_be(Type, Term) :- memberchk(Type, [nonneg, positive_integer]), \+ integer(Term), !, type_error(integer, Term).
must_be(list(Type), Term) :- !, must_be(list, Term), maplist(must_be(Type), Term).
must_be(oneof(Values), Term) :- !, domain_error(oneof(Values), Term).
must_be(Type, Term) :- type_error(Type, Term).

is_of_type(Type, Term) :-
    memberchk(Type, [atom, atomic, callable, compound, float, ground, integer, nonvar, number, rational, string, var]),
    !,
    call(Type, Term).
is_of_type(any, _).
is_of_type(boolean, Term) :- is_of_type(oneof([true, false]), Term).
is_of_type(bool, Term) :- is_of_type(boolean, Term).
is_of_type(pair, Term) :- nonvar(Term), Term = _-_.
is_of_type(char, Term) :- atom(Term), atom_length(Term, 1).
is_of_type(chars, Term) :- is_of_type(list(char), Term).
is_of_type(codes, Term) :- is_of_type(list(nonneg), Term).
is_of_type(text, Term) :- once(( member(Type, [atom, string, chars, codes]), is_of_type(Type, Term) )).
is_of_type(list, Term) :- is_list(Term).
is_of_type(list(Type), Term) :- is_list(Term), forall(member(Item, Term), is_of_type(Type, Item)).
is_of_type(nonneg, Term) :- integer(Term), Term >= 0.
is_of_type(positive_integer, Term) :- integer(Term), Term > 0.
is_of_type(oneof(Values), Term) :- nonvar(Term), memberchk(Term, Values).
is_of_type(between(Low, High), Term) :- number(Term), Term >= Low, Term =< High.

% Terms and numbers

arg(N, Term, Argument) :-
    (   var(N)
    ->  must_be(compound, Term), functor(Term, _, Arity), between(1, Arity, N), '$arg'(N, Term, Argument)
    ;   '$arg'(N, Term, Argument)
    ).

compound_name_arguments(Term, Name, Arguments) :- Term =.. [Name|Arguments], must_be(compound, Term).
compound_name_arity(Term, Name, Arity) :- functor(Term, Name, Arity), must_be(compound, Term).
duplicate_term(Term, Copy) :- copy_term(Term, Copy).
cyclic_term(Term) :- \+ acyclic_term(Term).
unify_with_occurs_check(Term, Term) :- acyclic_term(Term).
?=(Left, Right) :- ( Left == Right -> true ; Left \= Right ).

% Without coroutines this can only be decided, not delayed.
dif(Left, Right) :- ( ?=(Left, Right) -> Left \== Right ; throw(error(instantiation_error, context(dif/2, _))) ).

variant(Left, Right) :- Left =@= Right.
term_variables(Term, Variables, Tail) :- term_variables(Term, Own), append(Own, Tail, Variables).
term_singletons(Term, Singletons) :-
    '$uses'(Term, [], Uses), msort(Uses, Sorted), clumped(Sorted, Counts), convlist('$once', Counts, Singletons).
'$uses'(Term, Before, Uses) :-
    ( var(Term) -> Uses = [Term|Before] ; Term =.. [_|Parts], foldl('$uses', Parts, Before, Uses) ).
'$once'(Variable-1, Variable).
copy_term(Term, Copy, []) :- copy_term(Term, Copy).

subsumes_chk(General, Specific) :- subsumes_term(General, Specific).
subsumes_term(General, Specific) :-
    \+ \+ ( term_variables(Specific, Before), General = Specific, term_variables(Before, After), Before == After ).

numbervars(Term) :- numbervars(Term, 0, _).
numbervars(Term, Start, End) :- term_variables(Term, Variables), '$number_variables'(Variables, Start, End).
'$number_variables'([], N, N).
'$number_variables'(['$VAR'(N)|Rest], N, End) :- Next is N + 1, '$number_variables'(Rest, Next, End).

varnumbers(Term, Copy) :- '$unnumber'(_, Term, Copy).
'$unnumber'(Known, Term, Copy) :-
    (   \+ compound(Term) -> Copy = Term
    ;   Term = '$VAR'(N) -> memberchk(N-Copy, Known)
    ;   Term =.. [Name|Parts], maplist('$unnumber'(Known), Parts, Copies), Copy =.. [Name|Copies]
    ).

sub_term(Term, Term).
sub_term(Part, Term) :- compound(Term), arg(_, Term, Argument), sub_term(Part, Argument).
contains_term(Part, Term) :- once(sub_term(Part, Term)).
sub_var(Part, Term) :- sub_term(Found, Term), Found == Part.
contains_var(Part, Term) :- once(sub_var(Part, Term)).
free_of_var(Part, Term) :- \+ sub_var(Part, Term).

succ(X, Y) :-
    (   var(X) -> '$natural'(Y), Y > 0, X is Y - 1
    ;   '$natural'(X), ( var(Y) -> true ; '$natural'(Y) ), Y is X + 1
    ).
'$natural'(N) :- ( integer(N) -> ( N >= 0 -> true ; type_error(not_less_than_zero, N) ) ; must_be(integer, N) ).

plus(X, Y, Z) :- ( var(X) -> X is Z - Y ; var(Y) -> Y is Z - X ; Z is X + Y ).
divmod(X, Y, Quotient, Remainder) :- Quotient is X div Y, Remainder is X mod Y.
rational(X, Numerator, Denominator) :- rational(X), Numerator is numerator(X), Denominator is denominator(X).

maybe(Probability) :- random_float < Probability.
random(X) :- X is random_float.
random_between(Low, High, X) :- High >= Low, X is Low + random(High - Low + 1).
random(Low, High, X) :-
    ( integer(Low), integer(High) -> X is Low + random(High - Low) ; X is Low + (High - Low) * random_float ).
random_member(X, List) :- length(List, Length), random_between(1, Length, N), nth1(N, List, X).
random_select(X, List, Rest) :- length(List, Length), random_between(1, Length, N), nth1(N, List, X, Rest).
random_permutation(List, Shuffled) :-
    maplist('$random_key', List, Keyed), keysort(Keyed, Sorted), pairs_values(Sorted, Shuffled).
'$random_key'(X, Key-X) :- Key is random_float.
set_random(seed(Seed)) :- ( integer(Seed) -> '$seed'(Seed) ; true ).

% The database

retractall(Head) :- '$make_dynamic'(Head), ( retract((Head :- _)), fail ; true ).
abolish(Name/Arity) :- functor(Head, Name, Arity), retractall(Head).

current_predicate(Named) :-
    (   nonvar(Named), Named = _:Inner -> current_predicate(Inner)
    ;   '$predicates'(All), member(Named, All), Named = Name/Arity, functor(Head, Name, Arity),
        ( predicate_property(Head, number_of_clauses(0)) -> predicate_property(Head, dynamic) ; true )
    ).
current_predicate(Name, Head) :-
    ( nonvar(Head) -> functor(Head, Name, Arity) ; true ), current_predicate(Name/Arity), functor(Head, Name, Arity).

predicate_property(Head, Property) :-
    ( var(Head) -> '$predicates'(All), member(Name/Arity, All), functor(Head, Name, Arity) ; true ),
    '$properties'(Head, Properties),
    member(Property, Properties).

:- dynamic '$flag'/2, '$record'/3.

flag(Key, Old, New) :-
    ( '$flag'(Key, Known) -> Old = Known ; Old = 0 ),
    ( atom(New) -> Value = New ; Value is New ),
    retractall('$flag'(Key, _)),
    assertz('$flag'(Key, Value)).

get_flag(Key, Value) :- flag(Key, Value, Value).
set_flag(Key, Value) :- flag(Key, _, Value).

gensym(Base, Atom) :- flag('$gensym'(Base), N, N + 1), Next is N + 1, atom_concat(Base, Next, Atom).
reset_gensym :- retractall('$flag'('$gensym'(_), _)).

recorda(Key, Value) :- recorda(Key, Value, _).
recordz(Key, Value) :- recordz(Key, Value, _).
recorded(Key, Value) :- '$record'(Key, Value, _).
recorda(Key, Value, Reference) :- flag('$record', Reference, Reference + 1), asserta('$record'(Key, Value, Reference)).
recordz(Key, Value, Reference) :- flag('$record', Reference, Reference + 1), assertz('$record'(Key, Value, Reference)).
recorded(Key, Value, Reference) :- '$record'(Key, Value, Reference).
instance(Reference, Value) :- '$record'(_, Value, Reference).
erase(Reference) :- must_be(integer, Reference), retractall('$record'(_, _, Reference)).
current_key(Key) :- findall(Known, '$record'(Known, _, _), All), list_to_set(All, Keys), member(Key, Keys).

% Tables

:- table undefined/0.
undefined :- tnot(undefined).

not_exists(Goal) :- tnot(Goal).
abolish_table_subgoals(_) :- abolish_all_tables.

call_delays(Goal, Condition) :-
    '$swap_conditions'(Outer, []),
    call(Goal),
    '$delayed_goals'(Goals),
    '$swap_conditions'(_, Outer),
    '$conjunction'(Goals, Condition).

'$conjunction'([], true).
'$conjunction'([Goal|Goals], All) :- ( Goals == [] -> All = Goal ; All = (Goal, Rest), '$conjunction'(Goals, Rest) ).

% Grammars

phrase(Body, List) :- phrase(Body, List, []).
phrase(Body, List, Rest) :-
    (   var(Body) -> instantiation_error(Body)
    ;   nonvar(List), List \= [], List \= [_|_] -> type_error(list, List)
    ;   '$phrase'(Body, List, Rest)
    ).

% The arguments of a nonterminal stay out of the translation, which stores what it is given.
'$phrase'(Body, List, Rest) :-
    (   callable(Body), functor(Body, Name, _), \+ memberchk(Name, [',', ;, '|', ->, *->, \+, !, {}, [], '[|]'])
    ->  call(Body, List, Rest)
    ;   '$expand_grammar'((phrase --> Body), (phrase(Start, End) :- Goal)), Start = List, End = Rest, call(Goal)
    ).

expand_term(Term, Expanded) :- '$expand_grammar'(Term, Expanded).
dcg_translate_rule(Rule, Clause) :- '$expand_grammar'(Rule, Clause).
