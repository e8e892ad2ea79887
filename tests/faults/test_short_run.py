"""The fault run itself, at the least size that still kills things under customers who are confirming."""

import os
import re
import subprocess
import sys

from tests.support.desk import ROOT

FAULTS = (
    "kill coordinator",
    "kill specialist",
    "restart redis",
    "drop answers",
    "duplicate messages",
    "corrupt messages",
)


def test_nothing_is_lost_or_doubled(tmp_path):
    size = f"--seed 1 --replicas 1 --customers 12 --turns 60 --writes 30 --faults {len(FAULTS)} --mishaps 0.4 --untimed"
    run = subprocess.run(
        [sys.executable, "-m", "bench.faults", *size.split(), *(f"--only={fault}" for fault in FAULTS)],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    counts = {name: int(count) for name, count in re.findall(r"^\| ([^|]+) \| (\d+) \|$", run.stdout, re.MULTILINE)}
    assert counts["faults"] == len(FAULTS)
    for met in ("writes made", "writes sent where keys are ignored", "writes of two calls", "hedges", "withdrawals"):
        assert counts[met] > 0, met
    assert re.search(r"^\| (200 with|made, )", run.stdout, re.MULTILINE), "no write met a mishap"
