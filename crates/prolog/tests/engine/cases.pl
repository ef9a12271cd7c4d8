% Goals with their solutions. This file also runs in SWI-Prolog, where `wrong(Case, Found)` has no solution either.
%
%   gives(Template, Goal, Instances)    holds(Goal)    fails(Goal)    raises(Goal, Formal)    writes(Goal, Text)

:- discontiguous gives/3, holds/1, fails/1, raises/2, writes/2.

wrong(Goal, Found) :- gives(X, Goal, All), outcome(findall(X, Goal, L), L, Found), Found \=@= All.
wrong(Goal, Found) :- holds(Goal), outcome(Goal, true, Found), Found \== true.
wrong(Goal, Found) :- fails(Goal), outcome(Goal, true, Found), Found \== failed.
wrong(Goal, Found) :- raises(Goal, Formal), outcome(Goal, true, Found), \+ subsumes_term(raised(error(Formal, _)), Found).
wrong(Goal, Found) :- writes(Goal, Text), outcome(with_output_to(string(S), Goal), S, Found), Found \== Text.

outcome(Goal, Value, Found) :- catch(( Goal -> Found = Value ; Found = failed ), Ball, Found = raised(Ball)).

% Control

digit(1). digit(2). digit(3).
first(X) :- digit(X), !.
first(none).
cut_in_branch(X) :- ( digit(X), X > 1, ! ; X = other ).
cut_in_branch(last).
cut_in_condition(X-Y) :- digit(X), ( digit(Y), ! -> true ; Y = no ).
cut_in_then(X) :- digit(X), ( X > 1 -> ! ; true ).
sign(X, S) :- X < 0, !, S = negative.
sign(X, zero) :- X =:= 0, !.
sign(X, positive) :- X > 0.
rotate(A, B, C, R) :- triple(B, C, A, R).
swap(A, B, C, R) :- triple(B, A, f(C, A), R).
triple(A, B, C, t(A, B, C)).
late(X, Y) :- ( X = 1 ; X = 2, Z = bound ), ( var(Z) -> Y = free ; Y = Z ).
same(X, X, f(X, Y, Y)).

gives(X, first(X), [1]).
gives(X, cut_in_branch(X), [2]).
gives(X, cut_in_condition(X), [1-1, 2-1, 3-1]).
gives(X, cut_in_then(X), [1, 2]).
gives(S, (member(X, [-1, 0, 1, -0.5, 0.0, 1+1]), sign(X, S)), [negative, zero, positive, negative, zero, positive]).
gives(R, rotate(1, 2, 3, R), [t(2, 3, 1)]).
gives(R, swap(1, 2, 3, R), [t(2, 1, f(3, 1))]).
gives(X-Y, late(X, Y), [1-free, 2-bound]).
gives(A-B, same(A, _, f(1, 2, B)), [1-2]).
gives(X, (digit(X) *-> true ; X = none), [1, 2, 3]).
gives(X, (fail *-> true ; X = none), [none]).
gives(X, (digit(X), call(!)), [1, 2, 3]).
gives(X, (G = (digit(X), !), (G ; X = 4)), [1, 4]).
gives(X, (digit(X), \+ X = 2), [1, 3]).
gives(X, \+ \+ X = 1, [_]).
gives(X, call(;, X = 1, X = 2), [1, 2]).
gives(X, call(call, call, digit, X), [1, 2, 3]).
gives(X, (ignore(digit(X)) ; ignore(fail)), [1, _]).
gives(X, lists:append([1], [2], X), [[1, 2]]).
gives(X, limit(2, between(1, inf, X)), [1, 2]).
gives(X, offset(1, digit(X)), [2, 3]).
gives(X, distinct(X, member(X, [b, a, b])), [b, a]).
gives(X, order_by([desc(X)], digit(X)), [3, 2, 1]).
holds(forall(digit(X), X > 0)).
fails(forall(digit(X), X > 1)).
fails((fail -> true)).
raises(call(_), instantiation_error).
raises(call(1), type_error(callable, 1)).
raises(call((fail, 1)), type_error(callable, _)).
raises(no_such_predicate(1), existence_error(procedure, _)).

% Exceptions

gives(X, catch((digit(X), (X > 1 -> throw(big) ; true)), big, X = caught), [1, caught]).
gives(X, catch((catch(digit(_), _, X = inner), throw(later)), later, X = outer), [outer]).
gives(X, catch(catch(throw(b), a, X = inner), b, X = outer), [outer]).
gives(X-Y, catch((X = 1, throw(f(X))), f(Y), true), [_-1]).
gives(L, (catch(findall(X, (digit(X), X > 1, throw(e)), _), e, true), findall(Y, digit(Y), L)), [[1, 2, 3]]).
writes(catch(setup_call_cleanup(write(a), throw(x), write(b)), x, write(c)), "abc").
writes(( setup_call_cleanup(true, member(X, [1, 2]), write(done)), X == 1 -> true ), "done").

% Arithmetic

gives(X, X is 2 ** 100 - 2 ** 100 + 1152921504606846975 + 1, [1152921504606846976]).
gives(X, X is -1152921504606846976 - 1, [-1152921504606846977]).
gives(X, X is 4611686018427387904 * 4, [18446744073709551616]).
gives(X, (member(E, [-7 // 2, -7 mod 2, -7 rem 2, -7 div 2, 7 mod -2]), X is E), [-3, 1, -1, -4, -1]).
gives(X, (member(E, [4 / 2, 7 / 2, 2 ** -1, 2 ^ 3, 2.0 ^ 2, -1 ^ -3, 0 ^ 0]), X is E), [2, 3.5, 0.5, 8, 4.0, -1, 1]).
gives(X, (member(E, [round(2.5), truncate(-2.5), ceiling(2.1), floor(-2.1), integer(1e20)]), X is E),
      [3, -2, 3, -3, 100000000000000000000]).
gives(X, (member(E, [1 << 70 >> 69, -5 >> 1, 5 /\ 3, 5 \/ 3, 5 xor 3, \ 5, msb(1000)]), X is E), [2, -3, 1, 7, 6, -6, 9]).
gives(X, (member(E, [gcd(12, -18), max(1, 2.0), abs(-3), sign(-2.5), "a", [0'b]]), X is E), [6, 2.0, 3, -1.0, 97, 98]).
gives(X, (member(E, [1r3 + 1r6, 1 rdiv 3 * 3, rationalize(0.25)]), X is E), [1r2, 1, 1r4]).
gives(X, (-(2 ** 70) mod 7 =:= 5, X is -(2 ** 70) // 2 ** 69), [-2]).
gives(X, (succ(X, 4) ; succ(4, X) ; succ(X, 0) ; plus(2, X, 3)), [3, 5, 1]).
gives(X, (member(E, [max(1, 1.0), min(1.0, 1), lsb(12), getbit(5, 2)]), X is E), [1.0, 1.0, 2, 1]).
holds(1 =:= 1.0).
holds(2 ** 200 > 1.0e30).
raises(_ is _ + 1, instantiation_error).
raises(_ is foo + 1, type_error(evaluable, foo/0)).
raises(_ is 1 / 0, evaluation_error(zero_divisor)).
raises(_ is 1.5 mod 2, type_error(integer, 1.5)).
raises(_ is inf - inf, evaluation_error(undefined)).
raises(_ is sqrt(-1), evaluation_error(undefined)).
raises(_ is 1.0e308 * 10, evaluation_error(float_overflow)).

% Terms

gives(L, msort([f(a), "s", b, 2, 1.0, 1, g(a, b), [], 2], L), [[1.0, 1, 2, 2, "s", [], b, f(a), g(a, b)]]).
gives(L, sort(1, @>=, [1-a, 2-b, 1-c], L), [[2-b, 1-a, 1-c]]).
gives(L, keysort([b-1, a-2, b-0], L), [[a-2, b-1, b-0]]).
gives(L, predsort(compare, [c, a, b, a], L), [[a, b, c]]).
gives(N/A, (member(T, [f(a, b), a, 1.5, [x]]), functor(T, N, A)), [f/2, a/0, 1.5/0, '[|]'/2]).
gives(T, (functor(T, f, 2) ; T =.. [g, 1] ; T =.. [3]), [f(_, _), g(1), 3]).
gives(N-X, arg(N, f(a, b), X), [1-a, 2-b]).
gives(C, copy_term(f(X, Y, X, 1.5, Y), C), [f(A, B, A, 1.5, B)]).
gives(T-N, (T = f(X, _, X), numbervars(T, 0, N)), [f('$VAR'(0), '$VAR'(1), '$VAR'(0))-2]).
holds((term_variables(f(X, g(Y, X)), L), L == [X, Y])).
holds(f(X, Y, X) =@= f(Y, X, Y)).
holds((X is 0.5 + 1, X = 1.5, Y is 2 ** 80, Y == 1208925819614629174706176)).
fails(f(X, X) =@= f(_, _)).
fails(unify_with_occurs_check(X, f(X))).
fails(subsumes_term(f(X, X), f(_, _))).
fails(compound(1.5)).
fails(atom("a")).
fails(atom([])).
raises(functor(_, _, 1), instantiation_error).
raises(arg(x, f(a), _), type_error(integer, x)).
raises(sort([a|_], _), instantiation_error).
raises(length(a, _), type_error(list, a)).

% Text

gives(A-B, atom_concat(A, B, ab), [''-ab, a-b, ab-'']).
gives(A, (atom_concat(A, c, abc) ; atom_concat(a, A, abc) ; atom_concat(a, 1, A)), [ab, bc, a1]).
gives(B-A, sub_atom(banana, B, _, A, ana), [1-2, 3-0]).
gives(S, sub_atom(abc, _, 2, _, S), [ab, bc]).
gives(S, sub_string("hello", 1, _, 1, S), ["ell"]).
gives(L, atomic_list_concat(L, ', ', 'a, b, 1'), [[a, b, '1']]).
gives(A, atomic_list_concat([a, "b", 1.5], -, A), ['a-b-1.5']).
gives(L, split_string("a, b,,c", ",", " ", L), [["a", "b", "", "c"]]).
gives(L, split_string("  a  b ", " ", " ", L), [["a", "b"]]).
gives(L, split_string("/a/", "/", "", L), [["", "a", ""]]).
gives(X, (member(A, ['12', '-1.5', '0x1F', '0\'a', x, '1 ']), atom_number(A, X)), [12, -1.5, 31, 97]).
gives(X, (atom_codes(X, "12") ; name(X, "12") ; atom_chars(12, X) ; atom_length(123, X)), ['12', 12, ['1', '2'], 3]).
gives(T, term_to_atom(T, 'f(X, Y, X)'), [f(A, _, A)]).
gives(W, (char_type('7', digit(W)) ; upcase_atom(ab, W) ; string_code(2, "ab", W)), [7, 'AB', 98]).
gives(X, (char_type(X, to_lower('A')) ; char_type(a, to_lower(X)) ; code_type(0'A, to_upper(X)) ; char_type(f, xdigit(X))),
      [a, 'A', 97, 15]).
gives(A, upcase_atom('gr\xF6\\xDF\e', A), ['GR\xD6\\xDF\E']).
gives(L, (member(T, [a:1 + 2, m:p/1, (a | b), 1 + 2 xor 3]), T =.. L), [[:, a, 1 + 2], [:, m, p/1], ['|', a, b], [+, 1, 2 xor 3]]).
gives(X, (fail | X = 1 | X = 2), [1, 2]).
gives(A, normalize_space(atom(A), "  a   b "), ['a b']).
raises(atom_length(_, _), instantiation_error).
raises(number_codes(_, "1x"), syntax_error(_)).

writes(writeq(['A', 'a b', [], {x}, "s", a:b, f(-), 'x\ny', f(:-, (a, b))]), "['A','a b',[],{x},\"s\",a:b,f(-),'x\\ny',f(:-,(a,b))]").
writes(writeq([1 - (2 - 3), (1 - 2) - 3, 2 ** -1, - a, -(1), - - a, 1 - -1, \+ a]), "[1-(2-3),1-2-3,2** -1,-a,- 1,- -a,1- -1,\\+a]").
writes(writeq((a :- b, c ; d -> e)), "a:-b,c;d->e").
writes(writeq([a is b, 1.0e10, 1.0e22, 1.0e-7, 0.1, -0.0, [a|b]]), "[a is b,10000000000.0,1.0e+22,1.0e-7,0.1,-0.0,[a|b]]").
writes(writeq([not(a), (a | b), '\a\e']), "[not(a),(a|b),'\\a\\x1B\\']").
writes(write_canonical([1 + 2, 'a b', f(X, _, X)]), "[+(1,2),'a b',f(A,_,A)]").
writes(portray_clause((p(X, _) :- \+ q, ( X > 1 -> r, s ; t ))),
       "p(A, _) :-\n    \\+ q,\n    (   A>1\n    ->  r,\n        s\n    ;   t\n    ).\n").
writes(format("~a ~w ~q ~s~n", [a, 'B', 'B', [104, 105]]), "a B 'B' hi\n").
writes(format("~2f ~0f ~4e ~2d ~D ~8r ~c~c", [3.14159, 7, 1234.5, 314, 1234567, 64, 104, 105]), "3.14 7 1.2345e+03 3.14 1,234,567 100 hi").
writes(format("~w~t~6|~t~w~4+~`-t~14|", [ab, 7]), "ab       7----").
writes(format("~*c~~", [3, 0'x]), "xxx~").
raises(format(atom(_), "~w", []), format(_)).

% Solutions

age(ann, 30). age(bob, 25). age(cy, 30).

gives(A-L, bagof(P, age(P, A), L), [25-[bob], 30-[ann, cy]]).
gives(L, setof(A, P^age(P, A), L), [[25, 30]]).
gives(Y-L, bagof(X, (member(X, [1, 2]), Y = f(_)), L), [f(_)-[1, 2]]).
gives(R, (member(S, [count, sum(A), max(A), min(A, P), set(A), bag(P)]), aggregate_all(S, age(P, A), R)),
      [3, 85, 30, min(25, bob), [25, 30], [ann, bob, cy]]).
gives(A-N, aggregate(count, P^age(P, A), N), [25-1, 30-2]).
gives(L, findall(X-Y, member(X, [Y, 1]), L), [[A-A, 1-_]]).
gives(S, (aggregate_all(sum(X), D, member(D-X, [a-1, a-2, a-2]), S) ; aggregate(count, D, X^member(D-X, [a-1, a-2]), S)), [3, 1]).
gives(A-L, group_by(A, P, age(P, A), L), [25-[bob], 30-[ann, cy]]).
gives(X-N, call_nth(member(X, [a, b]), N), [a-1, b-2]).
fails(bagof(X, member(X, []), _)).
fails(aggregate_all(max(X), member(X, []), _)).

% The database

:- dynamic fact/1, pair/2, rule/1.

gives(X, (assertz(fact(1)), assertz(fact(2)), asserta(fact(0)), fact(X), assertz(fact(9))), [0, 1, 2]).
gives(X, (retractall(fact(9)), fact(X), retractall(fact(_))), [0, 1, 2]).
gives(X, fact(X), []).
gives(V, (forall(between(1, 40, N), assertz(pair(k(N), N))), assertz(pair(_, any)), asserta(pair(k(_), some)), pair(k(7), V)),
      [some, 7, any]).
gives(K, pair(K, 40), [k(40)]).
gives(B, (assertz((rule(X) :- X > 1, ! ; fail)), rule(2), clause(rule(5), B)), [(5 > 1, ! ; fail)]).
gives(N, (assertz(fact(0)), forall(between(1, 200, _), (retract(fact(M)), K is M + 1, assertz(fact(K)))), retract(fact(N))), [200]).
gives(V, (nb_setval(v, f(_)), nb_getval(v, V)), [f(_)]).
gives(N, (flag(c, _, 4), flag(c, N, N + 1)), [4]).
gives(A, current_predicate(age/A), [2]).
gives(A, (dynamic(unused/3), current_predicate(unused/A)), [3]).
fails(retract(no_such_fact(_))).
gives(T, term_to_atom(T, '\\+ mod'), [\+ (mod)]).
gives(P-T, current_op(P, T, mod), [400-yfx]).
raises(assertz(age(dan, 1)), permission_error(_, _, _)).
raises(assertz((foo :- 1)), type_error(_, _)).
raises(assertz(_), instantiation_error).

% Libraries

gives(L-N, limit(2, length(L, N)), [[]-0, [_]-1]).
gives(I-X, nth1(I, [a, b], X), [1-a, 2-b]).
gives(X-R, nth0(1, [a, b, c], X, R), [b-[a, c]]).
gives(P, permutation([1, 2, 3], P), [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]).
gives(L, (flatten([a, [b, [], [c]]], L) ; list_to_set([b, a, b], L) ; union([a, b], [b, c], L)), [[a, b, c], [b, a], [a, b, c]]).
gives(L, (reverse(L, [1, 2]) ; delete([a, f(_), b], f(_), L) ; clumped([a, a, b], L)), [[2, 1], [a, b], [a-2, b-1]]).
gives(S, foldl([X, A, B]>>(B is A + X), [1, 2, 3], 0, S), [6]).
gives(L, (maplist([X, Y]>>atom_length(X, Y), [a, bc], L) ; exclude(==(a), [a, b], L)), [[1, 2], [b]]).
gives(L, (ord_union([a, c], [b, c], L) ; ord_subtract([a, b, c], [b], L) ; ord_intersection([a, b], [b, c], L)),
      [[a, b, c], [a, c], [b]]).
gives(L, (numlist(1, 50, Ns), foldl([N, A, B]>>(K is N * 17 mod 53, put_assoc(K, A, N, B)), Ns, t, T),
          foldl([K, A, B]>>(K > 4, del_assoc(K, A, _, B) -> true ; B = A), Ns, T, S), assoc_to_keys(S, L)),
      [[1, 2, 3, 4, 51, 52]]).
gives(X, (max_member(@>=, X, [2, 1, 3]) ; option(a(X), [b(0), a = 2]) ; option(a(X), [], 3)), [1, 2, 3]).

% Grammars

sum(S) --> numeral(N), ( "+" -> sum(R), { S is N + R } ; { S = N } ).
numeral(N) --> [C], { code_type(C, digit(N)) }, \+ "!".
peek(X), [X] --> [X].

gives(S, phrase(sum(S), `1+2+3`), [6]).
gives(X-R, phrase((peek(X), [_]), [a, b], R), [a-[b]]).
fails(phrase(sum(_), `1!`, _)).

% Tables

:- table reach/2, fib/2, shape/1, even/1, odd/1, nested/1.
:- table cheapest(_, _, min), longest(_, max), route(_, _, lattice(shorter/3)).

link(a, b, 1). link(b, c, 1). link(a, c, 5). link(c, a, 1).
reach(X, Y) :- reach(X, Z), link(Z, Y, _).
reach(X, Y) :- link(X, Y, _).
fib(0, 1). fib(1, 1).
fib(N, F) :- N > 1, A is N - 1, B is N - 2, fib(A, G), fib(B, H), F is G + H.
shape(f(X, X)). shape(f(_, _)). shape(f(Y, Y)).
even(0). even(N) :- odd(M), M < 6, N is M + 1.
odd(N) :- even(M), N is M + 1.
nested(N) :- findall(Y, reach(a, Y), L), length(L, N).
cheapest(X, Y, C) :- link(X, Y, C).
cheapest(X, Y, C) :- cheapest(X, Z, A), link(Z, Y, B), C is A + B.
longest(X, C) :- link(X, _, C).
route(X, Y, [X, Y]) :- link(X, Y, _).
route(X, Y, [X|P]) :- link(X, Z, _), route(Z, Y, P).
shorter(A, B, C) :- length(A, M), length(B, N), ( M =< N -> C = A ; C = B ).

gives(L, setof(Y, reach(b, Y), L), [[a, b, c]]).
gives(F, fib(100, F), [573147844013817084101]).
gives(N, aggregate_all(count, shape(_), N), [2]).
gives(L, setof(N, odd(N), L), [[1, 3, 5, 7]]).
gives(N, nested(N), [3]).
gives(L, setof(Y-C, cheapest(a, Y, C), L), [[a-3, b-1, c-2]]).
gives(C, longest(a, C), [5]).
gives(P, route(b, a, P), [[b, c, a]]).

:- table wins/1, thrower/1, catcher/1.
catcher(X) :- catch((catcher(Y), Y < 2, ( Y =:= 1 -> throw(late) ; X is Y + 1 )), late, X = 7).
catcher(0).
move(a, b). move(b, a). move(b, c). move(c, d).
wins(X) :- move(X, Y), tnot(wins(Y)).
thrower(X) :- thrower(Y), Y < 3, X is Y + 1, ( X =:= 2, flag(thrown, N, N + 1), N =:= 0 -> throw(once) ; true ).
thrower(0).

gives(X-T, (member(X, [a, b, c, d]), call_delays(wins(X), C), ( C == true -> T = true ; T = undefined )),
      [a-undefined, b-undefined, c-true]).
gives(L, (catch(thrower(_), once, true), setof(X, thrower(X), L)), [[0, 1, 2, 3]]).
gives(L, setof(X, catcher(X), L), [[0, 1, 7]]).
