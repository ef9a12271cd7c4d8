% Generalized Probabilistic Logic (Cleaveland, Iyer and Narasimha, 2005) over holds(State, Label) and
% action(State, Action, Switch), where the switch picks the state that the action leads to.
%
%   Fuzzy formulas: tt, ff, sf(StateFormula), and(F, G), or(F, G), diam(Action, F), box(Action, F), form(Name)
%   Definitions:    fdef(Name, lfp(F)) and fdef(Name, gfp(F)), without alternation
%   State formulas: tt, ff, prop(Label), neg(A), and(A, B), or(A, B), pr(F, gt, Bound), pr(F, geq, Bound)
%
% A greatest fixed point is the negation of the least fixed point of the dual formula.

% gpl(State, Formula): the tree of all observations from the state satisfies the fuzzy formula.
gpl(S, F) :- gpl_at(S, F, _).

temporal(gpl_at/3-3).
gpl_at(S, F, I) :- gpl_test(F, holds, S, I).

% gpl_test(Formula, Sense, State, Instance): in the tree below that instant, the formula holds or fails.
temporal(gpl_test/4-4).
gpl_test(tt, holds, _, _).
gpl_test(ff, fails, _, _).
gpl_test(sf(A), holds, S, _) :- gpl_state(S, A).
gpl_test(sf(A), fails, S, _) :- \+ gpl_state(S, A).
gpl_test(and(F, G), holds, S, I) :- gpl_test(F, holds, S, I), gpl_test(G, holds, S, I).
gpl_test(and(F, G), fails, S, I) :- gpl_test(F, fails, S, I) ; gpl_test(G, fails, S, I).
gpl_test(or(F, G), holds, S, I) :- gpl_test(F, holds, S, I) ; gpl_test(G, holds, S, I).
gpl_test(or(F, G), fails, S, I) :- gpl_test(F, fails, S, I), gpl_test(G, fails, S, I).
gpl_test(diam(A, _), fails, S, _) :- \+ action(S, A, _).
gpl_test(box(A, _), holds, S, _) :- \+ action(S, A, _).
gpl_test(diam(A, F), Sense, S, I) :- gpl_offer(S, A, Switch), msw(Switch, I, T), gpl_test(F, Sense, T, after(A, I)).
gpl_test(box(A, F), Sense, S, I) :- gpl_offer(S, A, Switch), msw(Switch, I, T), gpl_test(F, Sense, T, after(A, I)).
gpl_test(form(Name), Sense, S, I) :-
    gpl_definition(Name, Least, F),
    ( Sense = Least -> gpl_test(F, Least, S, I) ; \+ gpl_test(form(Name), Least, S, I) ).
gpl_test(F, _, _, _) :-
    \+ memberchk(F, [tt, ff, sf(_), and(_, _), or(_, _), diam(_, _), box(_, _), form(_)]),
    domain_error(gpl_formula, F).

% The sense in which a definition is a least fixed point.
gpl_definition(Name, Least, F) :-
    (   fdef(Name, lfp(F)) -> Least = holds
    ;   fdef(Name, gfp(F)) -> Least = fails
    ;   existence_error(gpl_definition, Name)
    ).

gpl_offer(S, A, Switch) :-
    must_be(ground, A),
    findall(Each, action(S, A, Each), Switches),
    (   Switches = [_, _|_] -> domain_error(state_that_offers_each_action_once, S-A)
    ;   Switches = [Switch]
    ).

% gpl_state(State, Formula): the state formula holds in the state.
gpl_state(_, tt).
gpl_state(S, prop(Label)) :- holds(S, Label).
gpl_state(S, neg(A)) :- \+ gpl_state(S, A).
gpl_state(S, and(A, B)) :- gpl_state(S, A), gpl_state(S, B).
gpl_state(S, or(A, B)) :- ( gpl_state(S, A) -> true ; gpl_state(S, B) ).
gpl_state(S, pr(F, gt, Bound)) :- subquery(gpl(S, F), P, []), P > Bound.
gpl_state(S, pr(F, geq, Bound)) :- subquery(gpl(S, F), P, []), P >= Bound.
gpl_state(_, A) :-
    \+ memberchk(A, [tt, ff, prop(_), neg(_), and(_, _), or(_, _), pr(_, gt, _), pr(_, geq, _)]),
    domain_error(gpl_state_formula, A).
