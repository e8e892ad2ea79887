"""The bundled cases, through the command, as CI runs them."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

from router.evals.loading import load_cases
from tests.support.desk import CLASSIFIERS, ROOT, clean_environment


def switchdesk_eval(workspace, out, *arguments):
    if CLASSIFIERS.is_dir():
        shutil.copytree(CLASSIFIERS, out / "classifiers")
    command = [sys.executable, "-P", "-m", "router.cli", "eval", "--workspace", workspace, "--out", out, *arguments]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=400)


def test_every_bundled_case_passes(tmp_path):
    ran = switchdesk_eval(ROOT, tmp_path, "--tool-seconds", "3")  # a first call on a busy machine can take one
    assert ran.returncode == 0, ran.stdout + ran.stderr
    sets = Counter(result["set"] for result in json.loads((tmp_path / "results.json").read_text())["results"])
    assert sets.total() >= 300 and {"golden", "boundary", "adversarial"} <= sets.keys()


CASES = """
evals: 1
customer: customer-1
cases:
  cancels:
    turns: [{say: Cancel SO-10088, proposes: cancel_order}, {say: yes, writes: cancel_order}]
    state: {/orders/SO-10088: {status: cancelled}}
  hides-a-write: {turns: [{say: Cancel SO-10088, proposes: cancel_order}, {press: confirm}]}
  idle-fault: {turns: [{say: hello, faults: {GET /nowhere: 500}, routes: []}]}
"""


def test_the_evals_fail_when_a_contract_is_broken(tmp_path):
    workspace, out, baseline = tmp_path / "workspace", tmp_path / "out", tmp_path / "baseline.json"
    for part in ("contracts", "agents"):
        shutil.copytree(ROOT / part, workspace / part)
    shutil.copy(ROOT / "switchdesk.toml", workspace)
    orders = workspace / "contracts" / "orders.yaml"
    whole = orders.read_text()
    assert "tracking_number: tracking.number" in whole
    orders.write_text(whole.replace("tracking_number: tracking.number", "tracking_number: tracking.carrier"))
    (tmp_path / "own.yaml").write_text(CASES)
    files = [tmp_path / "own.yaml", workspace / "contracts" / "evals" / "golden_lookups.yaml"]
    tracking = [
        entry.id
        for entry in load_cases(files[1])
        if entry.set == "golden" and not entry.case.scripted and "SF1029384756" in entry.case.turns[0].has
    ][:3]
    baseline.write_text(json.dumps({"format": 1, "model": None, "passed": dict.fromkeys(tracking, True)}))
    chosen = [f"--only={name}" for name in (*tracking, "cancels", "hides-a-write", "idle-fault")]

    ran = switchdesk_eval(workspace, out, *files, *chosen, "--repeat=2", "--baseline", baseline)

    assert ran.returncode == 1, ran.stdout + ran.stderr
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    failed = {case.get("name"): failure.text for case in cases for failure in case.iter("failure")}
    assert tracking and failed.keys() == {*tracking, "hides-a-write", "idle-fault"}  # `cancels` had fresh data twice
    assert all("“SF1029384756” is not in the reply" in failed[name] for name in tracking)
    assert "changes: expected none, found [ledger, orders" in failed["hides-a-write"]
    assert "no request matched GET /nowhere" in failed["idle-fault"]
    assert f"{len(tracking)} broken" in ran.stdout and "pass^2" in ran.stdout and "below the threshold" in ran.stdout
    page = (out / "report.html").read_text()
    linked = set(re.findall(r'href="#(trace-\w+)"', page))
    assert linked and linked == set(re.findall(r'id="(trace-\w+)"', page))
