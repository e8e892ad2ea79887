"""Switchdesk against four agent frameworks, on one stub model in one run. bench/README.md has the method.

python -m bench.speed
python -m bench.speed --only skill --no-peers

It exits with status 1 if an aim is missed, and 2 if the run could not be made or a reply was wrong.
"""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench.public_messages import DEFAULT_FILE
from bench.speed import mix
from bench.speed.desks import PATHS, Desk
from bench.speed.load import WrongRun
from bench.speed.peers import PEERS, running_peer
from bench.speed.report import Report
from bench.speed.rounds import Rounds
from bench.speed.starting import time_starts
from bench.speed.stub import Stub, running_stub
from router.errors import SetupError

PARTS = ("cpu", "latency", "mix", "start")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench.speed", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", choices=PATHS, help="one path; its CPU alone, unless --parts says more")
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    parser.add_argument("--no-peers", action="store_true")
    peers, messages = Path.home() / ".cache/switchdesk/peers", DEFAULT_FILE
    parser.add_argument("--peers-dir", type=Path, default=peers, help="for their environments (%(default)s)")
    parser.add_argument("--messages", type=Path, default=messages, help="labelled, as for bench/routing.py")
    parser.add_argument("--rounds", type=int, default=5, help="of CPU (%(default)s); other parts take 3 at most")
    parser.add_argument("--turns", type=int, default=240, help="of each path in each round of CPU (%(default)s)")
    parser.add_argument("--at-once", type=int, default=16, help="conversations, for every contender (%(default)s)")
    options = parser.parse_args()
    if min(options.rounds, options.at_once) < 1 or options.turns < 5:
        parser.error("--rounds and --at-once must be at least 1, and --turns at least 5")
    options.parts = options.parts or (["cpu"] if options.only else PARTS)
    return options


def compare(options: argparse.Namespace, stub: Stub, scratch: Path) -> Report:
    if not {"cpu", "latency"} & set(options.parts):
        return Report({})
    with ExitStack() as stack:
        contenders = []
        for name in () if options.no_peers else PEERS:
            print(f"installing and starting {name}", flush=True)
            contenders.append(stack.enter_context(running_peer(name, options.peers_dir.resolve(), stub)))
        for name in [options.only] if options.only else PATHS:
            print(f"starting a desk for the path `{name}`", flush=True)
            contenders.append(desk := Desk(name, stub, scratch))
            stack.enter_context(desk.up)
        rounds = Rounds(stub, contenders, options.at_once)
        rounds.warm()
        if "cpu" in options.parts:
            rounds.cpu(options.rounds, options.turns)
        if "latency" in options.parts:
            rounds.latency(min(options.rounds, 3))
    report = Report(rounds.samples)
    for add in (report.turns, report.ratios, report.processes, report.two_intents):
        add()
    return report


def run(options: argparse.Namespace, stub: Stub, scratch: Path) -> Report:
    messages = mix.in_scope(options.messages) if "mix" in options.parts and options.messages.is_file() else []
    report = compare(options, stub, scratch)
    try:
        if messages:
            print(f"sending {len(messages)} messages", flush=True)
            desk = Desk("skill", stub, scratch / "mix")
            with desk.up:
                report.mix(asyncio.run(mix.send(desk, stub, messages)))
        elif "mix" in options.parts:
            print(f"The paths' shares are skipped: {options.messages} is absent. Its messages have their own licences.")
        if "start" in options.parts:
            report.starts(time_starts(stub, scratch, min(options.rounds, 3)))
    finally:
        print("", *report.tables, "", sep="\n\n")
    return report


def main() -> int:
    options, started = read_options(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="switchdesk-") as scratch, running_stub() as stub:
            missed = run(options, stub, Path(scratch)).missed
    except (WrongRun, SetupError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"It took {time.monotonic() - started:.0f} s.", f"Missed: {'; '.join(missed)}." if missed else "")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
