"""Imperative programs of any size."""

from __future__ import annotations


def race(length: int) -> tuple[str, str]:
    """The same race of two counters as a program and as a model."""
    program = f"""a := 0; b := 0;
while (a < {length} & b < {length}) {{ {{a := a + 1}} [0.67] {{b := b + 2}} }}
"""
    model = f"""dtmc
module race
  a : [0..{length}]; b : [0..{length + 1}];
  [] a < {length} & b < {length} -> 0.67 : (a'=a+1) + 0.33 : (b'=b+2);
  [] a = {length} | b >= {length} -> true;
endmodule
"""
    return program, model


def weather(days: int) -> str:
    """A hidden chain that is observed on each day."""
    day = "wet := flip(0.2 + 0.5 * [wet]); seen := flip(0.1 + 0.8 * [wet]); observe {}seen;\n"
    return "wet := false;\n" + "".join(day.format("!" * (k % 3 == 0)) for k in range(days))


def steps(count: int) -> str:
    """A walk without a loop, and a claim about its mean."""
    step = "{ x := x + 2 } [1/2] { skip };\n"
    return f"nat x;\n{step * count}claim wp[x] <= x + {count};\n"


def pairs(count: int) -> str:
    """Coins that are tossed in pairs, of which one is seen to show heads."""
    return "a := flip(1/2); b := flip(1/3); observe a || b;\n" * count
