"""Times `surely` beside its peers, and prints the tables of docs/performance.md.

The Python that runs this needs the packages in bench/requirements.txt; `swipl` and `webppl` have to be on the PATH.
"""

from __future__ import annotations

import argparse
import re
import statistics
from collections.abc import Iterable
from pathlib import Path

import suites
import survey
from measure import ROOT, Case, Row, Run, measure


def table(cases: Iterable[Case], binary: Path, limit: float) -> None:
    print("| case | peer | peer s | peer MB | our s | our MB | times faster |\n| --- | --- |" + " ---: |" * 5)
    rows: list[Row] = []
    for case in cases:
        row = measure(case, binary, limit)
        ours, theirs = row.ours, row.theirs
        above = "> " if theirs.results is None else ""
        their_cells = (
            f"{row.peer} | {above}{theirs.seconds:.3g} | {f'{theirs.megabytes:.0f}' if theirs.results else ''}"
        )
        ratio = f"{above}{row.ratio:.{1 if row.ratio < 100 else 0}f}"
        our_cells = "failed | | 0" if ours.results is None else f"{ours.seconds:.3g} | {ours.megabytes:.0f} | {ratio}"
        print(f"| {row.case} | {their_cells} | {our_cells} |", flush=True)
        rows.append(row)
    if rows and all(row.ratio for row in rows):
        savings = [row.theirs.megabytes / row.ours.megabytes for row in rows if row.theirs.results] or [1]
        speed, saving = statistics.geometric_mean(row.ratio for row in rows), statistics.geometric_mean(savings)
        print(f"\nGeometric means: {speed:.1f} times faster, in {saving:.1f} times less memory.\n")


def ranking(cases: Iterable[Case], binary: Path, limit: float) -> None:
    """The worst ratio first, and with the time of the same call through each library."""

    def seconds(run: Run | None) -> str:
        return "" if run is None else "failed" if run.results is None else f"{run.seconds:.3g}"

    rows = [(measure(case, binary, limit, libraries=True), bool(case.peers)) for case in cases]
    print("| case | peer | peer s | command s | times faster | Rust s | Python s |\n| --- | --- |" + " ---: |" * 5)
    for row, compared in sorted(rows, key=lambda it: (not it[1], it[0].ratio)):
        peer = [row.peer, seconds(row.theirs), f"{row.ratio:.1f}"] if compared else ["", "", ""]
        print("|", " | ".join([row.case, *peer[:2], seconds(row.ours), peer[2], *map(seconds, row.libraries)]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="+", choices=[*suites.SUITES, "survey"])
    parser.add_argument("--qvbs", type=Path, help="a checkout of the Quantitative Verification Benchmark Set")
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/surely")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases")
    parser.add_argument("--time-limit", type=float, default=60)
    options = parser.parse_args()
    for suite in options.suite:
        cases, show = (survey.cases(), ranking) if suite == "survey" else (suites.SUITES[suite](options.qvbs), table)
        show([case for case in cases if re.search(options.only, case.name)], options.bin.resolve(), options.time_limit)


if __name__ == "__main__":
    main()
