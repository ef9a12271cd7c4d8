"""Every kind of work on inputs that nothing was tuned to: beside a peer, or else beside linear growth."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from functools import partial
from math import isqrt

import generate_data as data
import generate_models as models
import generate_programs as programs
from measure import ROOT, Case, Peer, script
from suites import logic_program, storm

EXAMPLES = ["programs/geometric.pgcl", "models/link.pm", "logic/sprinkler.pl", "networks/commute.bif"]


def beside_storm(name: str, model: Callable[[], str], *queries: str) -> Case:
    arguments = ["model.prism", "model.props"]
    files = {"model.prism": model, "model.props": lambda: ";\n".join(queries) + ";\n"}
    return Case(name, ["check", *arguments], [storm(arguments)], files)


def growth(name: str, line: str, size: int, **files: Callable[[int], str]) -> Case:
    """A command on inputs of some size, beside ten times its time on inputs of a tenth of that size."""

    def command(size: int) -> list[str]:
        return [word.replace("#", str(size)) for word in shlex.split(line)]

    texts = {f"{n}.{ending}": partial(text, n) for ending, text in files.items() for n in (size, size // 10)}
    return Case(name, command(size), [Peer("10 times a tenth", [["surely", *command(size // 10)]], 10, False)], texts)


def verbs() -> Iterator[Case]:
    """The verbs other than `check` and `learn`."""

    def field(states: int) -> str:
        return models.field(isqrt(states), "mdp")

    yield growth("info, 4 million states", "info #.nm", 4_000_000, nm=field)
    yield growth("export, a million states", "export #.nm --format drn", 10**6, nm=field)
    yield growth("scheduler, 200,000 states", "scheduler #.nm -q 'Pmax=? [ F \"top\" ]'", 200_000, nm=models.ladder)
    queues = "sample #.sm -q 'P=? [ F<=50 first > 9 ]' -n #"
    yield growth("sample, 200,000 runs of a CTMC", queues, 200_000, sm=lambda _: models.tandem(20))
    yield growth("sample, 200,000 runs of a logic program", "sample #.pl -n #", 200_000, pl=lambda _: data.route(50))
    yield growth("explain, 20,000 links", "explain #.pl", 20_000, pl=data.route)
    yield growth("verify, 2,000 choices", "verify #.pgcl", 2000, pgcl=programs.steps)
    yield growth("wp, 20,000 choices", "wp #.pgcl --post x", 20_000, pgcl=programs.steps)
    yield growth("transform, 2,000 observations", "transform #.pgcl --hoist", 2000, pgcl=programs.pairs)


def cases() -> Iterator[Case]:
    yield beside_storm("slow DTMC, 300 x 300", partial(models.field, 300), "R=? [ F !inside ]")
    yield beside_storm("slow MDP, 150 x 150", partial(models.field, 150, "mdp"), "Rmax=? [ F !inside ]")
    yield beside_storm("LTL, 150 x 150", partial(models.field, 150, "mdp"), "Pmax=? [ (F y = 100) & (F G x = 150) ]")
    yield beside_storm("long run, 150 x 150", partial(models.tandem, 150), "R=? [ LRA ]")
    yield beside_storm("transient, 400 x 400", partial(models.tandem, 400), "R=? [ I=1000 ]")
    yield beside_storm("states of 324 bits", partial(models.conveyor, 40, 12), 'P=? [ F "heavy" ]')
    yield beside_storm(
        "1000 properties", partial(models.field, 40), *(f"P=? [ F<={40 + k} x = {k % 41} ]" for k in range(1000))
    )
    yield beside_storm("a model of 0.5 MB", partial(models.listed, 7000), "R=? [ F s = 7000 ]")
    yield growth("a model of 50 MB", "check #.pm -q 'R=? [ F s = # ]'", 620_000, pm=models.listed)
    program, model = programs.race(2000)
    as_model = Peer("the same in PRISM", [["surely", "check", "race.pm", "-q", "P=? [ F a = 2000 ]"]])
    yield Case(
        "a program",
        ["check", "race.pgcl", "-q", "Pr[a = 2000]"],
        [as_model],
        {"race.pgcl": lambda: program, "race.pm": lambda: model},
    )
    swipl = Peer("SWI-Prolog", [script("swipl", "facts.pl")])
    yield Case(
        "a million facts", ["check", "facts.pl", "-q", "answer(N)"], [swipl], {"facts.pl": partial(data.facts, 10**6)}
    )
    yield growth("an HMM of 100,000 steps", "check #.pl", 100_000, pl=partial(logic_program, "hmm"))
    yield growth("incremental tables, 30,000 edits", "check #.pl -q answer(N)", 300_000, pl=data.edits)
    fitted = "t(_)::a. t(_)::b :- a. t(_)::b :- \\+a. t(_)::c :- b. t(_)::c :- \\+b."
    yield growth("learning, 500,000 rows", "learn #.pl #.csv", 500_000, pl=lambda _: fitted, csv=data.readings)
    yield growth(
        "GPL, 20,000 states", """check #.nm -q 'GPL=? [ mu Z . "top" | <a>Z | <b>Z ]'""", 20_000, nm=models.ladder
    )
    yield growth("JANI, 200,000 edges", "check #.jani -q 'P=? [ F s = 777 ]'", 200_000, jani=models.listed_in_jani)
    yield growth("a network of 50,000 variables", "check #.bif", 50_000, bif=data.network)
    yield growth("a table of a million worlds", "check #.csv -q 'E[age | ill]'", 10**6, csv=data.worlds)
    yield growth("a program of 60,000 statements", "check #.pgcl -q Pr[wet]", 20_000, pgcl=programs.weather)
    yield from verbs()
    for example in EXAMPLES:
        arguments = ["-q", "P=? [ F sent = 2 ]"] if example.startswith("models") else []
        yield Case(f"start-up, {example}", ["check", str(ROOT / "examples" / example), *arguments], [])
