//! Random networks of two modules, written in PRISM's language and in JANI, and properties of them.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

const VARIABLES: [&str; 2] = ["x", "y"];

/// A variable compared with a number.
#[derive(Clone, Copy)]
struct Test(&'static str, (&'static str, &'static str), u32);

impl Test {
    fn draw(random: &mut Random) -> Test {
        let operator = *[("=", "="), ("!=", "≠"), ("<=", "≤"), (">", ">")].choose(random).unwrap();
        Test(VARIABLES.choose(random).unwrap(), operator, random.random_range(0..3))
    }

    fn prism(self) -> String {
        format!("{}{}{}", self.0, self.1.0, self.2)
    }

    fn jani(self) -> String {
        format!(r#"{{"op": "{}", "left": "{}", "right": {}}}"#, self.1.1, self.0, self.2)
    }

    fn worth(self, amount: &str) -> String {
        format!(r#"{{"op": "ite", "if": {}, "then": {amount}, "else": 0}}"#, self.jani())
    }
}

struct Command {
    is_joint: bool,
    guard: [Test; 2],
    rate: &'static str,
    /// Each probability with the new value of the module's variable.
    branches: Vec<(&'static str, u32)>,
}

pub(crate) struct Network {
    pub(crate) kind: &'static str,
    modules: [Vec<Command>; 2],
    /// Whether `y` may start at any value.
    pub(crate) starts_anywhere: bool,
    /// Where a state, and where a joint step, earns a reward, and how much.
    rewards: [(Test, &'static str); 2],
    random: Random,
}

impl Network {
    /// Unless it is `tame`, some of its numbers are extreme or negative.
    pub(crate) fn draw(seed: u64, tame: bool) -> Network {
        let (mut random, kind) = (Random::seed_from_u64(seed), ["mdp", "dtmc", "ctmc"][seed as usize % 3]);
        let spreads: &[&[&str]] =
            &[&["1"], &["0.5", "0.5"], &["0.1", "0.9"], &["0.2", "0.3", "0.5"], &["1e-15", "0.999999999999999"]];
        let modules = VARIABLES.map(|own| {
            let command = |from| Command {
                is_joint: random.random_bool(0.3),
                guard: [
                    Test(own, ("=", "="), from),
                    if random.random_bool(0.3) { Test::draw(&mut random) } else { Test(own, ("<=", "≤"), 3) },
                ],
                rate: if kind == "ctmc" { ["1", "0.5", "4"].choose(&mut random).unwrap() } else { "1" },
                branches: (spreads[..5 - usize::from(tame)].choose(&mut random).unwrap().iter())
                    .map(|&probability| (probability, random.random_range(0..4)))
                    .collect(),
            };
            [0, 0, 1, 1, 2].map(command).into()
        });
        let amounts = if tame { ["1", "2.5", "3"] } else { ["1", "1e-300", "-2"] };
        let rewards = [amounts.choose(&mut random).unwrap(), "2"].map(|amount| (Test::draw(&mut random), amount));
        Network { kind, modules, starts_anywhere: seed % 7 == 6, rewards, random }
    }

    /// In PRISM's language, with each weight multiplied by `one`, and with a counter of `laps` values that nothing reads.
    pub(crate) fn prism(&self, one: &str, laps: u32) -> String {
        let mut text = format!("{}\n", self.kind);
        for (own, commands) in VARIABLES.into_iter().zip(&self.modules) {
            let counts = own == "x" && laps > 1;
            let counter = if counts { format!("lap : [0..{laps}];") } else { String::new() };
            writeln!(text, "module m{own} {own} : [0..3]; {counter} [go] false -> true;").unwrap();
            for Command { is_joint, guard, rate, branches } in commands {
                let branch = |&(probability, to): &(&str, u32)| {
                    let lap = if counts { format!(" & (lap'=mod(lap+{to}, {laps}))") } else { String::new() };
                    format!("{one}*{rate}*{probability} : ({own}'={to}){lap}")
                };
                let (action, branches) =
                    (if *is_joint { "go" } else { "" }, Vec::from_iter(branches.iter().map(branch)));
                writeln!(text, "[{action}] {} -> {};", guard.map(Test::prism).join(" & "), branches.join(" + "))
                    .unwrap();
            }
            text.push_str("endmodule\n");
        }
        if self.starts_anywhere {
            writeln!(text, "init x=0 {} endinit", if laps > 1 { "& lap=0" } else { "" }).unwrap();
        }
        let [stay, step] = self.rewards.map(|(test, amount)| format!("{} : {amount};", test.prism()));
        text + &format!("rewards \"gain\" {stay} [go] {step} endrewards rewards \"toll\" [go] true : 1; endrewards")
    }

    pub(crate) fn jani(&self) -> String {
        let automaton = |(own, commands): (&str, &Vec<Command>)| {
            let [stay, step] =
                self.rewards.map(|(test, amount)| format!(r#"{{"ref": "gain", "value": {}}}"#, test.worth(amount)));
            let edge = |Command { is_joint, guard, rate, branches }: &Command| {
                let earned = format!(r#", {step}, {{"ref": "toll", "value": 1}}"#);
                let earned = if *is_joint && own == "x" { &earned } else { "" };
                let destination = |(probability, to): &(&str, u32)| {
                    format!(
                        r#"{{"location": "l", "probability": {{"exp": {probability}}},
                            "assignments": [{{"ref": "{own}", "value": {to}}}{earned}]}}"#
                    )
                };
                let ([left, right], action) = (guard.map(Test::jani), if *is_joint { r#""go""# } else { "null" });
                let rate = if self.kind == "ctmc" { format!(r#"{{"exp": {rate}}}"#) } else { "null".to_owned() };
                format!(
                    r#"{{"location": "l", "action": {action}, "rate": {rate}, "destinations": [{}],
                        "guard": {{"exp": {{"op": "∧", "left": {left}, "right": {right}}}}}}}"#,
                    Vec::from_iter(branches.iter().map(destination)).join(", ")
                )
            };
            format!(
                r#"{{"name": "m{own}", "locations": [{{"name": "l", "transient-values": [{}]}}],
                    "initial-locations": ["l"], "edges": [{}]}}"#,
                if own == "x" { &stay } else { "" },
                Vec::from_iter(commands.iter().map(edge)).join(", ")
            )
        };
        let range = r#""type": {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 3}"#;
        let transient = r#""type": "real", "transient": true, "initial-value": 0"#;
        format!(
            r#"{{"jani-version": 1, "name": "drawn", "type": "{}", "actions": [{{"name": "go"}}],
                "variables": [{{"name": "x", {range}, "initial-value": 0}}, {{"name": "y", {range}, "initial-value": {}}},
                    {{"name": "gain", {transient}}}, {{"name": "toll", {transient}}}],
                "automata": [{}],
                "system": {{"elements": [{{"automaton": "mx"}}, {{"automaton": "my"}}],
                    "syncs": [{{"synchronise": ["go", "go"], "result": "go"}}]}}}}"#,
            self.kind,
            if self.starts_anywhere { "null" } else { "0" },
            Vec::from_iter(VARIABLES.into_iter().zip(&self.modules).map(automaton)).join(", ")
        )
    }

    /// One query of each kind. The first three need no memory of a scheduler, and the next three are bounded in time.
    pub(crate) fn queries(&mut self) -> Vec<String> {
        let [a, b, c] = [(); 3].map(|()| Test::draw(&mut self.random).prism());
        let (goal, time) = (format!("x=3 & {c}"), self.random.random_range(1..6));
        let queries = [
            format!("P#=? [ ({a} | x=0) U {goal} ]"),
            "R{\"gain\"}#=? [ F x=3 | y=3 | \"deadlock\" ]".to_owned(),
            format!("S#=? [ {b} ]"),
            format!("P#=? [ F<={time} {goal} ]"),
            format!("R{{\"gain\"}}#=? [ C<={time} ]"),
            format!("R{{\"gain\"}}#=? [ I={time} ]"),
            format!("P#=? [ G !({goal}) ]"),
            format!("P#=? [ {a} U[1,{time}] {b} ]"),
            "R{\"toll\"}#=? [ C ]".to_owned(),
            "R{\"gain\"}#=? [ LRA ]".to_owned(),
            format!("P#=? [ F {goal} || F y=3 ]"),
            format!("P#=? [ (G F {a}) & (x<3 U {b} U y=3) ]"),
            format!("P#=? [ F y=3 & P>0 [ F {goal} ] ]"),
            format!("filter(max, P#=? [ F {goal} ], y<2)"),
        ];
        let objective =
            |random: &mut Random| if self.kind == "mdp" { ["min", "max"].choose(random).unwrap() } else { "" };
        queries.map(|query| query.replace('#', objective(&mut self.random))).into()
    }
}
