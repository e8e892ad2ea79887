"""Load a real `switchdesk up` on loopback: python -m bench.load SCENARIO... [--scale 0.1]"""

import argparse
import sys

import uvloop

from bench.load.crowd import crowd
from bench.load.overload import overload
from bench.load.size import size
from bench.load.soak import soak
from router.core.process import allow_many_open_files

SCENARIOS = {"crowd": crowd, "overload": overload, "soak": soak, "size": size}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.load", description=__doc__)
    parser.add_argument("scenarios", nargs="+", choices=[*SCENARIOS, "all"])
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size to run, from 0.01 to 1")
    options = parser.parse_args()
    if not 0.01 <= options.scale <= 1:
        parser.error("--scale is from 0.01 to 1")
    allow_many_open_files(streams=5_000)
    results = {}
    for name in SCENARIOS if "all" in options.scenarios else options.scenarios:
        print(f"{name}: starting a desk", flush=True)
        results[name] = uvloop.run(SCENARIOS[name](options.scale))
        print(f"{name}: {'; '.join(results[name].violations) or 'passed'}", flush=True)
    for name, result in results.items():
        print(f"\n### {name}" + ("" if options.scale == 1 else f", at a scale of {options.scale}"))
        print(*(f"\n{table}" for table in result.tables), sep="\n")
        print(*(f"\nVIOLATED: {violation}" for violation in result.violations), sep="")
    return int(any(result.violations for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
