"""One call of the Python package, timed from reading the file: `timed.py VERB FILE [SECOND] [-q QUERY].. [-n RUNS]`."""

from __future__ import annotations

import argparse
import json
import time

VERBS = ("check", "info", "sample", "verify", "learn")


def main() -> None:
    import surely

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=VERBS)
    parser.add_argument("file")
    parser.add_argument("second", nargs="?")
    parser.add_argument("-q", action="append", default=[])
    parser.add_argument("-n", type=int)
    options = parser.parse_args()
    start = time.perf_counter()
    model = surely.load(options.file, None if options.verb == "learn" else options.second)
    {
        "check": lambda: model.check(*options.q),
        "info": lambda: model.info(),
        "sample": lambda: model.sample(*options.q, samples=options.n),
        "verify": lambda: model.verify(),
        "learn": lambda: model.learn(options.second),
    }[options.verb]()  # type: ignore[no-untyped-call]
    print(json.dumps({"seconds": {"total": time.perf_counter() - start}}))


if __name__ == "__main__":
    main()
