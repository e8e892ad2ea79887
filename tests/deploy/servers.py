"""Servers and services as child processes on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from router.settings import Settings
from router.up.plan import free_ports
from tests.support.desk import eventually

PATH = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])


def ports(*names):
    return free_ports(names, {})


def settings(**given):
    return Settings.model_validate(given)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, env=None, port=None):
    env = {"PATH": PATH} | (env or {})
    command = [shutil.which(command[0], path=env["PATH"]), *map(str, command[1:])]
    with log.open("a") as output:
        process = subprocess.Popen(command, env=env, cwd=log.parent, stdout=output, stderr=output)
    try:
        if port:
            eventually(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        try:
            process.wait(45)
        finally:
            process.kill()
