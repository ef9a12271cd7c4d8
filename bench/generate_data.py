"""Facts, examples, networks and tables of any size."""

from __future__ import annotations

from random import Random


def facts(count: int) -> str:
    rng = Random(1)
    rows = "".join(f"sale({i},shop{rng.randrange(1000)},{rng.randrange(500)}).\n" for i in range(count))
    return "answer(N) :- aggregate_all(sum(P), (between(0,999,K), atom_concat(shop,K,S), sale(_,S,P)), N).\n" + rows


def readings(count: int) -> str:
    rng = Random(1)
    return "a,b,c\n" + "".join(",".join(rng.choice(["true", "false", ""]) for _ in "abc") + "\n" for _ in range(count))


def edits(count: int) -> str:
    """A chain whose reachability table is kept up to date through as many edits as it has links."""
    return f""":- table reach/1 as incremental.
:- dynamic link/2 as incremental.
reach(0).
reach(Y) :- reach(X), link(X, Y).
answer(N) :- forall(between(1, {count}, Y), (X is Y // 2, assertz(link(X, Y)))), aggregate_all(count, reach(_), _),
    forall(between(1, {count // 10}, K), (Y is {count} - K, retract(link(_, Y)), once(reach(_)))),
    aggregate_all(count, reach(_), N).
"""


def network(size: int) -> str:
    """Each variable depends on two of the six before it."""
    rng = Random(1)

    def row() -> str:
        p = rng.randint(1, 99)
        return f"{p / 100}, {(100 - p) / 100};"

    def table(k: int) -> str:
        if k < 6:
            return f"probability ( v{k} ) {{ table {row()} }}\n"
        a, b = rng.sample(range(k - 6, k), 2)
        rows = " ".join(f"({x}, {y}) {row()}" for x in ("true", "false") for y in ("true", "false"))
        return f"probability ( v{k} | v{a}, v{b} ) {{ {rows} }}\n"

    variables = "".join(f"variable v{k} {{ type discrete [ 2 ] {{ true, false }}; }}\n" for k in range(size))
    return "network band {}\n" + variables + "".join(map(table, range(size)))


def worlds(count: int) -> str:
    return "age,town,ill,p\n" + "".join(f"{k % 100},t{k // 100},{k % 7 == 0},1/{count}\n" for k in range(count))


def route(links: int) -> str:
    """A line of towns, with a road and a railway from each to the next."""
    ways = "".join(f"0.99::road({k},{k + 1}). 0.9::rail({k},{k + 1}).\n" for k in range(links))
    return ways + f"at(0).\nat(B) :- (road(A,B) ; rail(A,B)), at(A).\nquery(at({links})).\n"
