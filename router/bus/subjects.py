"""Names on NATS: subjects, streams and buckets."""

WAKE = "sd.wake"
WAKE_STREAM = "SD_WAKE"
WAKE_CONSUMER = "coordinators"
AUDIT = "sd.audit"
AUDIT_STREAM = "SD_AUDIT"
AUDIT_REFUSED = "sd.audit_refused"
PROBE = "sd.probe"
PROBE_STREAM = "SD_PROBE"
SWITCHES = "sd.switches"
SWITCH_STREAM = "SD_SWITCHES"
TRACE = "sd.trace"
TRACE_STREAM = "SD_TRACES"
DEAD_STREAM = "SD_DEAD"
CONTRACTS_BUCKET = "sd_contracts"
CONTRACTS_STREAM = f"KV_{CONTRACTS_BUCKET}"
CONTRACTS_PREFIX = f"$KV.{CONTRACTS_BUCKET}."
PHOTO_BUCKET = "sd_photos"
ROLL_CALL = "sd.rollcall"
COORDINATOR = "coordinator"
ACROSS_ACCOUNTS = "_R_"
"""NATS gives a request from another account a reply subject under this, which leads back to that account only."""


def version_token(version: str) -> str:
    return "v" + version.replace(".", "_")


def task_stream(specialist: str) -> str:
    return f"SD_TASKS_{specialist}"


def task(specialist: str, version: str) -> str:
    return f"sd.task.{specialist}.{version_token(version)}"


def every_task(specialist: str) -> str:
    return f"sd.task.{specialist}.*"


def pull(stream: str, consumer: str) -> str:
    return f"$JS.API.CONSUMER.MSG.NEXT.{stream}.{consumer}"


def result(specialist: str, coordinator: str, request_id: str) -> str:
    return f"sd.result.{specialist}.{coordinator}.{request_id}"


def ping(specialist: str, version: str) -> str:
    return f"sd.ping.{specialist}.{version_token(version)}"


def every_ping(specialist: str) -> str:
    return f"sd.ping.{specialist}.*"


def pong(specialist: str, token: str) -> str:
    return f"sd.pong.{specialist}.{token}"


def heartbeat(name: str) -> str:
    return f"sd.alive.{name}"


def permit(specialist: str) -> str:
    return f"sd.permit.{specialist}"


def dead(name: str) -> str:
    return f"sd.dead.{name}"


def contract_key(specialist: str, version: str) -> str:
    return f"{specialist}.{version_token(version)}"


def contract(specialist: str, version: str) -> str:
    return CONTRACTS_PREFIX + contract_key(specialist, version)


def inbox(name: str) -> str:
    return f"_INBOX_{name}"
