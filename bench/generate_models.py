"""Markov models and programs of any size."""

from __future__ import annotations

import json
from random import Random


def election(processes: int, values: int) -> str:
    """Itai and Rodeh's election in a synchronous ring: all draw a value, and pass it round to see if it is unique."""
    draws = " + ".join(f"1/{values} : (step0'=1) & (own0'={v}) & (seen0'={v}) & (alone0'=true)" for v in range(values))
    copies = (
        f"module node{i} = node0 [step0=step{i}, alone0=alone{i}, seen0=seen{i}, own0=own{i},"
        f" seen1=seen{(i + 1) % processes}] endmodule"
        for i in range(1, processes)
    )
    anyone = " | ".join(f"alone{i}" for i in range(processes))
    return f"""dtmc
module clock
  hop : [1..{processes - 1}];
  [pass] hop < {processes - 1} -> (hop'=hop+1);
  [pass] hop = {processes - 1} -> true;
  [stop] {anyone} -> true;
  [again] !({anyone}) -> (hop'=1);
  [rest] step0 = 3 -> true;
endmodule
module node0
  step0 : [0..3]; alone0 : bool; seen0 : [0..{values - 1}]; own0 : [0..{values - 1}];
  [draw] step0 = 0 -> {draws};
  [pass] step0 = 1 & hop < {processes - 1} ->
    (alone0'=alone0 & own0 != seen1) & (seen0'=seen1) & (own0'=alone0 ? own0 : 0);
  [pass] step0 = 1 & hop = {processes - 1} -> (step0'=2) & (alone0'=alone0 & own0 != seen1) & (seen0'=0) & (own0'=0);
  [stop] step0 = 2 -> (step0'=3) & (alone0'=false);
  [again] step0 = 2 -> (step0'=0);
  [rest] step0 = 3 -> true;
endmodule
{chr(10).join(copies)}
label "elected" = step0 = 3;
rewards [draw] true : 1; endrewards
"""


def field(size: int, kind: str = "dtmc") -> str:
    """A fair walk on a square until it meets a side; in an MDP it may lean to the east. It converges slowly."""
    lean = "[lean] inside -> 0.3 : (x'=x+1) + 0.2 : (x'=x-1) + 0.25 : (y'=y+1) + 0.25 : (y'=y-1);" * (kind == "mdp")
    return f"""{kind}
formula inside = x > 0 & x < {size} & y > 0 & y < {size};
module walk
  x : [0..{size}] init {size // 3}; y : [0..{size}] init {size // 2};
  [fair] inside -> 0.25 : (x'=x+1) + 0.25 : (x'=x-1) + 0.25 : (y'=y+1) + 0.25 : (y'=y-1);
  {lean}
  [] !inside -> true;
endmodule
rewards inside : 1; endrewards
"""


def tandem(capacity: int) -> str:
    """Two queues in a row."""
    return f"""ctmc
module queues
  first : [0..{capacity}]; second : [0..{capacity}];
  [] first < {capacity} -> 1.9 : (first'=first+1);
  [] first > 0 & second < {capacity} -> 2.1 : (first'=first-1) & (second'=second+1);
  [] second > 0 -> 2 : (second'=second-1);
endmodule
rewards true : first + second; endrewards
"""


def conveyor(cells: int, rounds: int) -> str:
    """A belt of eight-bit cells that shifts for some rounds, so that a state takes many words."""
    shift = " & ".join(f"(c{i}'=c{i - 1})" for i in range(1, cells))
    loads = " + ".join(f"{p} : (c0'={v}) & {shift} & (round'=round+1)" for p, v in ((0.5, 1), (0.3, 77), (0.2, 255)))
    declared = " ".join(f"c{i} : [0..255];" for i in range(cells))
    return f"""dtmc
module belt
  round : [0..{rounds}]; {declared}
  [] round < {rounds} -> {loads};
  [] round = {rounds} -> true;
endmodule
label "heavy" = round = {rounds} & {" + ".join(f"c{i}" for i in range(cells))} > {100 * rounds};
"""


def listed(states: int) -> str:
    """A chain as other tools export one: a command for each state."""
    rng = Random(1)

    def command(state: int) -> str:
        a, b, c = (min(states, state + rng.randint(1, 40)) for _ in range(3))
        return f"  [] s={state} -> 0.25 : (s'={a}) + 0.35 : (s'={b}) + 0.4 : (s'={c});\n"

    commands = "".join(map(command, range(states)))
    return f"""dtmc
module listed
  s : [0..{states}];
{commands}  [] s={states} -> true;
endmodule
rewards true : 1; endrewards
"""


def ladder(rungs: int) -> str:
    """A reactive system: at each rung either of two actions may get one further."""
    return f"""mdp
module ladder
  s : [0..{rungs + 1}];
  [a] s < {rungs} -> 0.999 : (s'=s+1) + 0.001 : (s'={rungs + 1});
  [b] s < {rungs} -> 0.999 : (s'=s+1) + 0.001 : (s'={rungs + 1});
endmodule
label "top" = s = {rungs};
"""


def listed_in_jani(states: int) -> str:
    """A chain with an edge for each state."""

    def edge(state: int) -> object:
        def to(step: int) -> object:
            assignment = {"ref": "s", "value": min(states, state + step)}
            return {"location": "l", "probability": {"exp": 0.5}, "assignments": [assignment]}

        guard = {"exp": {"op": "=", "left": "s", "right": state}}
        return {"location": "l", "guard": guard, "destinations": [to(1), to(2)]}

    bounded = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": states}
    edges = [edge(state) for state in range(states + 1)]
    model = {
        "jani-version": 1,
        "name": "listed",
        "type": "dtmc",
        "variables": [{"name": "s", "type": bounded, "initial-value": 0}],
        "automata": [{"name": "a", "locations": [{"name": "l"}], "initial-locations": ["l"], "edges": edges}],
        "system": {"elements": [{"automaton": "a"}]},
    }
    return json.dumps(model)
