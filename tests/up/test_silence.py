import random
import signal
import subprocess
import sys

import pytest

from router.core.process import Activity, Silence, activity_of
from tests.support.desk import eventually


def after(seconds, *, held_up, share=0.0, answered=True):
    silence = Silence()
    if answered:
        silence.end()
    for second in range(seconds):
        silence.add(1, Activity(held_up, second * share))
    return silence


def test_a_process_that_sleeps_or_spins_has_hung():
    assert not after(30, held_up=False).exceeds(30)
    assert after(31, held_up=False).exceeds(30)
    assert after(32, held_up=True, share=1).exceeds(30)


def test_a_process_that_waits_for_a_processor_is_charged_only_what_it_got():
    chance = random.Random(1)
    for _ in range(100):
        seconds = chance.randint(31, 1_000)
        assert not after(seconds, held_up=True, share=chance.uniform(0, 30 / seconds)).exceeds(30)


def test_a_process_that_is_starting_has_longer_but_not_for_ever():
    assert not after(300, held_up=False, answered=False).exceeds(30)
    assert after(301, held_up=False, answered=False).exceeds(30)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_busy_process_is_told_from_a_stopped_one():
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as process:
        try:
            eventually(lambda: (now := activity_of(process.pid)).held_up and now.cpu_seconds > 0)
            process.send_signal(signal.SIGSTOP)
            eventually(lambda: not activity_of(process.pid).held_up)
        finally:
            process.kill()
    assert activity_of(process.pid) is None
