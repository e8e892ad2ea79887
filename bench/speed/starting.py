"""How long a warm `switchdesk up` and `switchdesk --help` take."""

import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from bench.speed.desks import model_settings
from bench.speed.load import WrongRun
from bench.speed.stub import Stub
from tests.support.desk import RunningDesk, clean_environment

UP = "warm `up`"


def time_starts(stub: Stub, scratch: Path, rounds: int) -> dict[str, list[float]]:
    """Seconds. Warm means on the data directory of an earlier start, whose classifier is trained."""
    seconds = defaultdict[str, list[float]](list)
    desks = {
        "no model": RunningDesk(scratch / "start"),
        "with a model": RunningDesk(scratch / "start", env=model_settings(stub)),
    }
    with desks["no model"]:
        pass
    for number in range(1, rounds + 1):
        for name, desk in desks.items():
            started = time.perf_counter()
            with desk:
                seconds[f"{UP} to ready, {name}"].append(time.perf_counter() - started)
                token = desk.token("customer-1")
                turns = f"/v1/conversations/{desk.request(token, 'POST', '/v1/conversations')['id']}/turns?wait=30"
                reply = desk.request(token, "POST", turns, {"text": "Where is my order SO-10086?"})["reply"]
                seconds[f"and to its first reply, {name}"].append(time.perf_counter() - started)
            if "SF1029384756" not in reply:
                raise WrongRun(f"`up` said it was ready, and then answered: {reply}")
        for name, words in (("`switchdesk --help`", ["-m", "router.cli", "--help"]), ("Python alone", ["-c", ""])):
            started = time.perf_counter()
            subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL, env=clean_environment())
            seconds[name].append(time.perf_counter() - started)
        print(f"starts, round {number}:", ", ".join(f"{each[-1]:.2f} s" for each in seconds.values()), flush=True)
    return seconds
