//! What a client adds to the engine, and what it reads back.

use surely_prolog::{Engine, Literal, LiteralKind, Reply, Term};

use super::{answers, engine};

/// `coin(N, Side)` has two solutions, each under a mark.
fn uncertain(program: &str) -> Engine {
    let mut engine = engine(program);
    engine.flags.uncertain = true;
    engine.define("coin", 2, |engine, arguments| {
        let number = engine.terms.resolve(arguments[0]).as_int().unwrap() as u32;
        Ok(Reply::Each(
            arguments[1],
            (0..2).map(|side| (Term::int(side.into()), Some(Literal::mark(2 * number + side)))).collect(),
        ))
    });
    engine
}

fn derivations(engine: &mut Engine, goal: &str) -> Vec<String> {
    let goal = engine.parse_text(goal).unwrap().term;
    let literal = engine.solve(goal).unwrap()[0].literals[0];
    let (LiteralKind::Positive(node) | LiteralKind::Negative(node)) = literal.kind() else { panic!("a mark") };
    let bodies: Vec<Vec<Literal>> = engine.derivations(node).map(<[Literal]>::to_vec).collect();
    let mut text = |body: Vec<Literal>| {
        let goals: Vec<Term> = body.into_iter().map(|literal| engine.literal_goal(literal)).collect();
        let list = engine.terms.list(&goals);
        engine.text(list)
    };
    bodies.into_iter().map(&mut text).collect()
}

#[test]
fn derivations_are_shared_between_answers() {
    let mut engine = uncertain(
        ":- table odd/2, sure/0. sure.
         odd(0, 0). odd(N, P) :- N > 0, sure, M is N - 1, odd(M, Q), coin(N, C), P is Q xor C.",
    );
    assert_eq!(derivations(&mut engine, "odd(60, 1)"), ["[odd(59,0),'$mark'(121)]", "[odd(59,1),'$mark'(120)]"]);
    assert_eq!(engine.node_count(), 119);
}

#[test]
fn negation_of_an_uncertain_goal_becomes_a_literal() {
    let mut engine = uncertain(":- table p/0. p :- \\+ (coin(1, X), X > 0), \\+ member(a, [b]).");
    assert_eq!(derivations(&mut engine, "p"), ["[tnot((coin(1,_A),_A>0))]"]);
    assert_eq!(derivations(&mut engine, "\\+ coin(2, _)"), ["['$mark'(4)]", "['$mark'(5)]"]);
}

#[test]
fn pruning_or_changing_state_after_a_mark_is_refused() {
    let mut engine = uncertain("p :- coin(0, 0), !.\np. :- table t/0. t :- coin(0, 0), throw(x).");
    let changes = ["catch((coin(0, 0), throw(x)), x, true)", "catch(t, x, true)", "coin(0, 0), assertz(f)"];
    for goal in
        ["p", "once(coin(0, _))", "(coin(0, 0) -> true ; true)", "findall(X, coin(0, X), _)"].into_iter().chain(changes)
    {
        let goal = engine.parse_text(goal).unwrap().term;
        let error = engine.solve(goal).unwrap_err();
        assert!(engine.failure(error).to_string().contains("on a random choice"));
    }
    assert_eq!(answers(&mut engine, "coin(0, 1), once(member(_, [a, b])), catch(throw(x), x, true)").len(), 1);
}

#[test]
fn a_built_in_may_solve_goals_in_the_middle_of_a_table() {
    let mut engine = engine(":- table c/2. c(0, 0). c(N, K) :- N > 0, M is N - 1, count(c(M, _), J), K is J + N.");
    engine.define("count", 2, |engine, arguments| {
        let count = engine.solve(arguments[0])?.len();
        Ok(engine.terms.unify(arguments[1], Term::int(count as i64)).into())
    });
    assert_eq!(answers(&mut engine, "c(3000, _)"), ["c(3000,3001)"]);
}

#[test]
fn an_oracle_borrows_from_its_caller() {
    let mut engine = engine("p :- member(X, [1, 2, 3]), '$ask'(X). loop :- loop.");
    let (goal, mut asked) = (engine.parse_text("p").unwrap().term, Vec::new());
    let mut oracle = |engine: &mut Engine, request: Term| {
        asked.push(engine.text(request));
        Ok((asked.len() == 2).into())
    };
    engine.solve_with(goal, Some(&mut oracle), &mut |_, _| false).unwrap();
    assert_eq!(asked, ["1", "2"]);
    engine.limit_steps(5000);
    let endless = engine.parse_text("catch(loop, _, true)").unwrap().term;
    assert!(engine.solve(endless).is_err() && engine.is_out_of_steps());
}
