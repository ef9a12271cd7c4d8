use surely_base::Failure;
use surely_ir::model::{Model, ModelKind, Range};
use surely_ir::{Value, VarId};
use surely_prism::model_of;

fn model(text: &str) -> Model {
    model_of(text, &[]).unwrap().model
}

#[track_caller]
fn assert_error(text: &str, place: &str, message: &str) {
    let Err(Failure::Input(error)) = model_of(text, &[]) else { panic!("no error in {text}") };
    assert_eq!(&text[error.span.range()], place, "{error}");
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn operators_bind_as_in_prism() {
    let truths = [
        "1+2*3 = 7 & 7-2-1 = 4 & 7/2 = 3.5",
        "-2^2 = 4 & 2^-1.0 = 0.5 & 2^3^2 = 512 & (false => false => false)",
        "!1=2 & !(true => false) & (false <=> 1>2)",
        "(false ? 1 : true ? 2 : 3) = 2",
        "mod(-1, 12) = 11 & 7%4 = 3 & func(pow, 2, 10) = 1024 & log(8, 2) = 3",
        "round(-1.5) = -1 & floor(-0.5) = -1 & ceil(.5e1) = 5 & max(1, 4, 2) = 4",
        "0.1 + 0.2 = 0.3 & 4294967296 * 4294967296 > 0",
        "exactlyOneOf(true, false) & !atMostOneOf(true, true) & (true | pow(2, -1) > 0)",
    ];
    for truth in truths {
        let model = model(&format!("module m x : bool init {truth}; endmodule"));
        assert_eq!(model.variables[0].initial, Some(Value::Bool(true)), "{truth}");
    }
}

#[test]
fn declarations_come_in_any_order_and_unused_constants_stay_open() {
    let text =
        "const a = b + 1;\r\nconst int b; const double unused; /* a\ncomment */ module m x : [0..a]; endmodule ctmc";
    let model = model_of(text, &[("b", "2")]).unwrap().model;
    assert_eq!((model.kind, model.variables[0].range), (ModelKind::Ctmc, Range::Bounded(0, 3)));
    assert!(model_of(text, &[("b", "0.5")]).is_err());
    assert!(model_of(text, &[("b", "1"), ("c", "1")]).is_err());
    assert_error(text, "b", "has no value");
}

#[test]
fn renaming_is_simultaneous_and_reaches_into_formulas() {
    let model = model(
        "formula ahead = x > y; label \"ahead\" = ahead;
         module a x : [0..1]; [go] ahead -> (x'=y); endmodule
         module b = a [x=y, y=x, go=run] endmodule
         module c = b [y=z] endmodule",
    );
    let holds = |module: usize, state: [i64; 3]| {
        model.modules[module].commands[0].guard.evaluate(&state.map(Value::Int)) == Ok(Value::Bool(true))
    };
    assert!(holds(0, [1, 0, 0]) && holds(1, [0, 1, 0]) && holds(2, [0, 0, 1]) && !holds(1, [1, 0, 0]));
    assert_eq!(model.modules[2].commands[0].branches[0].updates[0].variable, VarId(2));
    assert_eq!(model.labels[0].states, model.modules[0].commands[0].guard);
    assert_eq!(model.actions, ["go", "run"]);
}

#[test]
fn systems_become_synchronisation_vectors() {
    let vectors = |system: &str| {
        let modules = ["p", "q", "r"].map(|name| format!("module {name} [a] true -> true; endmodule ")).concat();
        let model = model(&format!("{modules} system {system} endsystem"));
        let show = |vector: &surely_ir::model::Synchronisation| {
            let parts: String = vector.parts.iter().map(|(module, _)| &*model.modules[*module].name).collect();
            format!("{parts}:{}", vector.result.map_or("", |action| &model.actions[action.0 as usize]))
        };
        model.synchronisations.iter().map(show).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(vectors("p || q || r"), "pqr:a");
    assert_eq!(vectors("(p ||| q) |[a]| r"), "pr:a qr:a");
    assert_eq!(vectors("(p || q) / {a} || r"), "pq: r:a");
    assert_eq!(vectors("p {a<-b} || q || r"), "p:b qr:a");
    assert_eq!(vectors("\"two\" ||| r endsystem system \"two\" p || q"), "pq:a r:a");
}

#[test]
fn mistakes_are_placed_and_explained() {
    let module = |body: &str| format!("module m count : [0..2]; {body} endmodule module n other : bool; endmodule");
    assert_error(&module("[] conut=0 -> true;"), "conut", "did you mean `count`");
    assert_error(&module("[] count -> true;"), "count", "expected a truth value");
    assert_error(&module("[] true -> (count'=0.5);"), "0.5", "holds an integer");
    assert_error(&module("[] true -> (other'=true);"), "other", "belongs to `n`");
    assert_error(&module("[] true -> (count'=1)&(count'=2);"), "count", "updated twice");
    assert_error(&module("[] true -> (count=1);"), ";", "an update is written");
    assert_error(&module("x : [0..1] init 2;"), "2", "outside its range");
    assert_error(&module("x : [0..count];"), "count", "a constant is needed");
    assert_error(&module("x : clock;"), "clock", "timed automata");
    assert_error("formula f = g; formula g = f; module m endmodule", "f", "in terms of itself");
    assert_error("pomdp module m endmodule", "pomdp", "partially observable");
    assert_error("dtmc modul m", "modul", "did you mean `module`");
}

#[test]
fn a_long_model_is_read_in_parts() {
    let commands: String =
        (0..3000).map(|state| format!("[] x={state} -> 0.5 : (x'={}) + 0.5 : true;\n", state + 1)).collect();
    let rewards: String = (0..3000).map(|state| format!("x={state} : 1;")).collect();
    let text =
        format!("const double\np = 1; module m x : [0..3000]; {commands} endmodule rewards {rewards} endrewards");
    let model = model(&text);
    assert_eq!((model.modules[0].commands.len(), model.rewards[0].states.len()), (3000, 3000));
    assert_error(&text.replace("x=2999 ->", "x=2999 $"), "$", "expected `->`");
    assert_error(&format!("{text} /* never"), "/* never", "never closed");
}

#[test]
fn long_and_deep_texts_do_not_overflow_the_stack() {
    let guarded = |guard: String| model_of(&format!("module m x : [0..1]; [] {guard} -> true; endmodule"), &[]);
    assert!(guarded(format!("{}x = 0", "x - ".repeat(20_000))).is_ok());
    assert!(guarded(format!("{}true", "x=0 ? false : ".repeat(5_000))).is_ok());
    assert!(guarded(format!("{}true{}", "(".repeat(900), ")".repeat(900))).is_ok());
    assert!(guarded("(".repeat(50_000)).unwrap_err().to_string().contains("nested"));
}
