"""docker-compose.yml without Docker: its own commands, variables and health checks, as processes.

Only places change: a container's ports become free ones on loopback, and its paths temporary directories.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from dotenv import dotenv_values

from tests.deploy.servers import PATH, ports, running
from tests.support.desk import CLASSIFIERS, ROOT

IMAGE = [
    shlex.split(line)
    for line in (ROOT / "Dockerfile").read_text().split("\nFROM ")[-1].splitlines()
    if line[-1:] != "\\"
]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


class Compose:
    def __init__(self, project):
        self.project = project
        self.ports = ports("4222", "8222", "6379", "8000", "8100")
        self.search_path = f"{Path(sys.executable).parent}:{PATH}"
        for name in ("docker-compose.yml", "switchdesk.toml"):
            shutil.copy(ROOT / name, project)
        (project / "contracts").symlink_to(ROOT / "contracts")
        subprocess.run([sys.executable, "-m", "router.cli", "credentials"], cwd=project, env={}, check=True)
        self.secrets = dotenv_values(project / ".env")
        (project / "workspace").mkdir()
        for *_, source, target in (line for line in IMAGE if line[:1] == ["COPY"] and "/workspace/" in line[-1]):
            (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, project / target[1:])

    def command(self, service):
        return shlex.split(self._filled(SERVICES[service]["command"]))

    def environment(self, service):
        given = SERVICES[service].get("environment", {})
        return {name: self._filled(value) for name, value in given.items() if value is not None}

    def start(self, service, replica=0):
        home = self._home(service, replica)
        home.mkdir(exist_ok=True)
        (self.project / "volumes" / service).mkdir(parents=True, exist_ok=True)
        if service == "coordinator" and CLASSIFIERS.is_dir():
            shutil.copytree(CLASSIFIERS, home / "switchdesk/cache", dirs_exist_ok=True)
        command, environment = self._placed(service, replica, self.command(service))
        return running(command, home / "log", environment)

    def execute(self, service, *command, replica=0):
        command, environment = self._placed(service, replica, command)
        return subprocess.run(command, env=environment, cwd=self.project / "workspace", capture_output=True, text=True)

    def healthy(self, service, replica=0):
        kind, *test = SERVICES[service]["healthcheck"]["test"]
        command = ["sh", "-c", *test] if kind == "CMD-SHELL" else test
        return self.execute(service, *command, replica=replica).returncode == 0

    def log(self, service, replica=0):
        return (self._home(service, replica) / "log").read_text()

    def _home(self, service, replica):
        return self.project / f"{service}-{replica}"

    def _filled(self, text):
        """`${NAME:-default}` and `${NAME:?error}`."""

        def value(found):
            return self.secrets.get(found[1], found[3]) if found[2] == "-" else self.secrets[found[1]]

        return re.sub(r"\$\{(\w+):([-?])([^}]*)\}", value, text)

    def _placed(self, service, replica, command):
        places = {"/tmp": self._home(service, replica), "/workspace": self.project / "workspace"}
        for source, target, *_ in (volume.split(":") for volume in SERVICES[service].get("volumes", ())):
            places[target] = self.project / (source if source.startswith(".") else f"volumes/{source}")

        def place(text):
            text = re.sub(rf"(?<=[@/])({'|'.join(SERVICES)})(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
            text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda found: str(self.ports[found[0]]), text)
            return re.sub(rf"(?<!\S)({'|'.join(places)})\b", lambda found: str(places[found[0]]), text)

        built_in = dict(line[1].split("=") for line in IMAGE if line[:1] == ["ENV"] and "build" in SERVICES[service])
        environment = {name: place(value) for name, value in (built_in | self.environment(service)).items()}
        return [place(word) for word in command], environment | {"PATH": self.search_path}
