% ProbLog's deterministic built-ins and libraries. Whatever calls a goal of the user's does so without a cut or an
% if-then-else, so that the goal may be uncertain.

simple(Term) :- \+ compound(Term).
primitive(Term) :- atomic(Term), \+ atom(Term).
dbreference(_) :- fail.
_:Goal :- call(Goal).
numbervars(Term, Copy) :- copy_term(Term, Copy), numbervars(Copy, 0, _).
seq(N) :- flag('$seq', Before, Before + 1), N is Before + 1.
cmd_args([]).
nocache(_, _).
trace.
notrace.

call_nc(G) :- call(G).
call_nc(G, A) :- call(G, A).
call_nc(G, A, B) :- call(G, A, B).
call_nc(G, A, B, C) :- call(G, A, B, C).
call_nc(G, A, B, C, D) :- call(G, A, B, C, D).

try_call(G) :- catch(G, error(_, _), fail).
try_call(G, A) :- try_call(call(G, A)).
try_call(G, A, B) :- try_call(call(G, A, B)).
try_call(G, A, B, C) :- try_call(call(G, A, B, C)).
try_call(G, A, B, C, D) :- try_call(call(G, A, B, C, D)).

% The instances of a goal that hold in some world, as certain answers.
possible(Goal) :- '$swap_conditions'(Outer, []), call(Goal), '$swap_conditions'(_, Outer).

on_fail(Goal, _) :- call(Goal).
on_fail(Goal, Otherwise) :- \+ Goal, call(Otherwise).

% Rules are numbered by their first argument, and only the lowest that applies counts.
cut(Goal) :- cut(Goal, _).
cut(Goal, Number) :- var(Number), '$rule_numbers'(Goal, Numbers), cut(Goal, Numbers, Number).
cut(Goal, Number) :- atomic(Number), '$rule_numbers'(Goal, Numbers), cut(Goal, Numbers, Number).
cut(Goal, [First|Rest]) :- nonvar(First), cut(Goal, [First|Rest], _).
cut(Goal, [Number|_], Number) :- '$numbered_rule'(Goal, Number, Rule), call(Rule).
cut(Goal, [First|Rest], Number) :- '$numbered_rule'(Goal, First, Rule), \+ Rule, cut(Goal, Rest, Number).
'$numbered_rule'(Goal, Number, Rule) :- Goal =.. [Name|Arguments], Rule =.. [Name, Number|Arguments].
'$rule_numbers'(Goal, Numbers) :- '$numbered_rule'(Goal, N, Rule), findall(N, clause(Rule, _), All), sort(All, Numbers).

partition(_, [], [], []).
partition(Test, [X|Xs], [X|In], Out) :- call(Test, X), partition(Test, Xs, In, Out).
partition(Test, [X|Xs], In, [X|Out]) :- \+ call(Test, X), partition(Test, Xs, In, Out).

convlist(_, [], []).
convlist(Goal, [X|Xs], [Y|Ys]) :- call(Goal, X, Y), convlist(Goal, Xs, Ys).
convlist(Goal, [X|Xs], Ys) :- \+ call(Goal, X, _), convlist(Goal, Xs, Ys).

foldl_noinit(_, [], []).
foldl_noinit(Goal, [First|Rest], Value) :- foldl(Goal, Rest, First, Value).

% Unlike SWI-Prolog's, these leave out the starting value.
scanl(Goal, As, Start, Values) :- foldl('$scan'(Goal), As, Values, Start, _).
scanl(Goal, As, Bs, Start, Values) :- foldl('$scan'(Goal), As, Bs, Values, Start, _).
scanl(Goal, As, Bs, Cs, Start, Values) :- foldl('$scan'(Goal), As, Bs, Cs, Values, Start, _).
'$scan'(Goal, A, B, New, Old, New) :- call(Goal, A, B, Old, New).
'$scan'(Goal, A, B, C, New, Old, New) :- call(Goal, A, B, C, Old, New).

% ProbLog's take the list first.
max_member(A, B) :- '$list_first'(A, B, [First|Rest], Max), foldl('$later', Rest, First, Max).
min_member(A, B) :- '$list_first'(A, B, [First|Rest], Min), foldl('$earlier', Rest, First, Min).
'$list_first'(A, B, List, Value) :- ( is_list(A) -> List-Value = A-B ; List-Value = B-A ).

enum_groups(Groups, Values, Group, Members) :-
    pairs_keys_values(Pairs, Groups, Values), '$group'(Pairs, Group, Members).
enum_groups(Tuples, Group, Members) :- maplist('$tuple_pair', Tuples, Pairs), '$group'(Pairs, Group, Members).
'$tuple_pair'((Key, Value), Key-Value).
'$tuple_pair'([Key, Value], Key-Value).
'$group'(Pairs, Group, Members) :- keysort(Pairs, Sorted), group_pairs_by_key(Sorted, All), member(Group-Members, All).

concat(Terms, Text) :- join('', Terms, Text).
lst2str(Terms, Text) :- join('', Terms, Text).
join(Separator, Terms, Text) :- maplist('$written', Terms, Parts), atomic_list_concat(Parts, Separator, Text).
'$written'(Term, Text) :- format(atom(Text), "~w", [Term]).
str2lst(Text, Chars) :- atom_chars(Text, Chars).
str2int(Text, Integer) :- atom_string(Text, String), number_string(Integer, String).
