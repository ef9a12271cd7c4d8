//! Modules that fit one name space, and those that do not.

use surely_prolog::Engine;

use crate::answers;

const STACK: &str = ":- module(stack, [push/1, top/1, seen/1, op(700, xfx, on)]). :- dynamic item/1, seen/1.
    push(X) :- asserta(item(X)).   top(X on stack) :- first(X).   first(X) :- once(item(X)).";

/// Consults some texts in turn, and solves a goal.
fn load(texts: &[&str], goal: &str) -> Result<Engine, String> {
    let mut engine = Engine::default();
    let loaded = texts.iter().try_for_each(|text| engine.consult_text("test.pl", text));
    let goal = engine.parse_text(goal).unwrap().term;
    match loaded.and_then(|()| engine.solve(goal)) {
        Ok(_) => Ok(engine),
        Err(error) => Err(engine.failure(error).to_string()),
    }
}

#[test]
fn names_that_do_not_clash_keep_their_meaning() {
    let main = "append(_, _, mine). stack:extra(1). :- dynamic seen/1. :- assertz(user:seen(a)).";
    let mut engine = load(&[STACK, main], "push(1), stack:push(2), assertz(stack:item(0))").unwrap();
    assert_eq!(answers(&mut engine, "top(_)"), ["top(2 on stack)"]);
    assert_eq!(answers(&mut engine, "stack:item(_)"), ["stack:item(2)", "stack:item(1)", "stack:item(0)"]);
    assert_eq!(answers(&mut engine, "stack:extra(_), seen(_)"), ["stack:extra(1),seen(a)"]);
    assert_eq!(answers(&mut engine, "lists:append([a], [], _)"), ["lists:append([a],[],[a])"]);
    assert_eq!(answers(&mut engine, "user:append([a], [], _)"), ["user:append([a],[],mine)"]);
}

#[test]
fn a_name_for_two_predicates_is_refused() {
    let own_last = ":- module(m, [p/1]). p(X) :- last([], X). last(_, none).";
    for (texts, goal, words) in [
        ([STACK, ":- module(queue, []). first(none)."], "true", "`stack` and `queue` each have a predicate `first/1`"),
        ([STACK, ":- dynamic item/1."], "true", "`stack` and `user` each have a predicate `item/1`"),
        ([STACK, "top(nothing)."], "true", "each have a predicate `top/1`"),
        ([STACK, ""], "queue:first(_)", "belongs to the module `stack`"),
        (["", ""], "assertz(a:p(1)), assertz(b:p(2))", "`a` and `b` each have"),
        (["", ""], "assertz(a:p(1)), retract(b:p(_))", "belongs to the module `a`"),
        ([own_last, "q(L, X) :- maplist(last, L, X)."], "true", "needs the library's `last/2`"),
    ] {
        let message = load(&texts, goal).err().expect(words);
        assert!(message.contains(words), "{message}");
    }
}
