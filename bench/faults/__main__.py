"""`python -m bench.faults --seed N`. It exits with 1 on a violation, and with 2 if the run could not be made."""

import argparse
import asyncio
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from bench.faults import checker, report, timing
from bench.faults.client import GaveUp
from bench.faults.evidence import Evidence
from bench.faults.fleet import FleetError
from bench.faults.run import Plan, run
from bench.faults.schedule import KINDS

_SHOWN = 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description="See bench/README.md.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=10_000, help="at least this many")
    parser.add_argument("--writes", type=int, default=1_000, help="at least this many confirmed")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--customers", type=int, default=40, choices=range(2, 501), metavar="2..500")
    parser.add_argument("--replicas", type=int, default=2, choices=(1, 2, 3), help="of each service")
    parser.add_argument("--only", action="append", choices=KINDS, metavar="FAULT", help=f"of: {', '.join(KINDS)}")
    parser.add_argument("--mishaps", type=_share, default=0.15, metavar="SHARE", help="of writes, answered wrongly")
    parser.add_argument("--no-idempotency", action="store_true", help="the check must then fail")
    parser.add_argument("--untimed", action="store_true", help="for a busy machine: a slow recovery is no violation")
    parser.add_argument("--keep", action="store_true", help="keep the logs and the evidence of a run that passes too")
    given = parser.parse_args()
    size = (given.turns, given.writes, given.faults, given.customers, given.replicas)
    plan = Plan(given.seed, *size, given.only or KINDS, idempotent=not given.no_idempotency, mishaps=given.mishaps)

    directory = Path(tempfile.mkdtemp(prefix="switchdesk-faults-"))
    print(f"Seed {plan.seed}. Logs and evidence are in {directory}, which stays if the run fails.", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if (evidence := _attempt(plan, directory)) is None:
        return 2
    evidence.save(directory)
    violations = checker.violations(evidence)
    if not given.untimed:
        violations[f"lone kills that held a turn over {timing.KILL_SECONDS} s"] = timing.slow_kills(evidence)
    for name, found in violations.items():
        for violation in found[:_SHOWN]:
            print(f"VIOLATION ({name}): {violation}")
    print(f"\n{report.tables(evidence, violations)}")
    if any(violations.values()):
        return 1
    if not given.keep:
        shutil.rmtree(directory)
    return 0


def _share(text: str) -> float:
    if not 0 <= (share := float(text)) <= 1:
        raise argparse.ArgumentTypeError("a share is from 0 to 1")
    return share


def _attempt(plan: Plan, directory: Path) -> Evidence | None:
    try:
        return asyncio.run(run(plan, directory))
    except* (FleetError, GaveUp, KeyboardInterrupt) as errors:
        print(f"The run stopped: {errors.exceptions[0]!r}", file=sys.stderr)
    return None


if __name__ == "__main__":
    sys.exit(main())
