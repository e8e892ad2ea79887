"""The manifests against the code. No cluster runs here."""

import re

import httpx
import yaml

from router.bus import subjects
from router.bus.accounts import password_variable
from router.bus.streams import ensure_task_queue
from router.contract.loading import contract_paths, load_contract
from tests.support.desk import ROOT

DEPLOY = ROOT / "deploy"
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())
OBJECTS = [each for name in KUSTOMIZATION["resources"] for each in yaml.safe_load_all((DEPLOY / name).read_text())]
CONTAINERS = {
    each["metadata"]["name"]: each["spec"]["template"]["spec"]["containers"][0]
    for each in OBJECTS
    if each["kind"] in ("Deployment", "StatefulSet")
}


def test_each_service_that_changes_a_ticket_has_the_webhook():
    composed = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    wanted = {"SWITCHDESK_WEBHOOK__URL", "SWITCHDESK_WEBHOOK__SECRET"}
    for service in ("gateway", "coordinator"):
        assert wanted <= {variable["name"] for variable in CONTAINERS[service]["env"]}
        assert wanted <= composed[service]["environment"].keys()


async def test_keda_reads_each_specialists_own_backlog(fenced):
    contracts = [load_contract(path).contract for path in contract_paths(ROOT)]
    backlog = {contract.name: count for count, contract in enumerate(contracts, 1)}
    for contract in contracts:
        await ensure_task_queue(fenced.desk, fenced.settings, contract.name, contract.version)
        for _ in range(backlog[contract.name]):
            await fenced.desk.jetstream.publish(subjects.task(contract.name, contract.version), b"")

    seen = {}
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{fenced.monitor}", verify=False) as monitor:
        for scaled in (each["spec"] for each in OBJECTS if each["kind"] == "ScaledObject"):
            trigger = scaled["triggers"][0]["metadata"]
            query = {"acc": trigger["account"], "consumers": "true", "config": "true"}  # as KEDA's scaler asks
            [lag] = [
                consumer["num_pending"] + consumer["num_ack_pending"]
                for account in (await monitor.get("/jsz", params=query)).json()["account_details"]
                for stream in account["stream_detail"]
                for consumer in stream.get("consumer_detail", ())
                if (stream["name"], consumer["name"]) == (trigger["stream"], trigger["consumer"])
            ]
            seen[CONTAINERS[scaled["scaleTargetRef"]["name"]]["command"][-1]] = lag
            assert scaled["minReplicaCount"] == 1
            assert trigger["natsServerMonitoringEndpoint"] == f"nats.{KUSTOMIZATION['namespace']}.svc:8222"

    assert seen == backlog


def test_a_specialist_is_given_no_secret_but_its_own_and_the_shops():
    for path in contract_paths(ROOT):
        container, password = CONTAINERS[path.stem.replace("_", "-")], password_variable(path.stem)
        secrets = {each["valueFrom"]["secretKeyRef"]["key"] for each in container["env"] if "valueFrom" in each}

        assert secrets == {password, "SHOP_TOKEN"} and "envFrom" not in container
        assert {"name": "SWITCHDESK_NATS_URL", "value": f"nats://{path.stem}:$({password})@nats:4222"} in container[
            "env"
        ]


def test_a_variable_is_defined_before_it_is_used():
    """Kubernetes leaves `$(NAME)` as it stands otherwise."""
    for container in CONTAINERS.values():
        defined = set()
        for variable in [*container.get("env", ()), {"name": "", "value": " ".join(container["command"])}]:
            assert set(re.findall(r"\$\((\w+)\)", variable.get("value", ""))) <= defined
            defined.add(variable["name"])
