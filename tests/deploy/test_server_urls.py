"""Credentials, TLS and a cluster, against real servers."""

import asyncio
import shutil
import subprocess
from contextlib import ExitStack, suppress
from urllib.parse import quote

import pytest

from router.bus import subjects
from router.bus.connection import BUS_ERRORS, open_bus
from router.bus.streams import start_desk_streams
from router.errors import SetupError
from router.store.database import open_database
from tests.deploy.servers import ports, running, settings

PASSWORD = "hunter/2@#,%:x"
QUOTED = quote(PASSWORD, safe="")


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A NATS and a Redis that take only TLS and a password: their ports, and the certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl, which makes the certificate, is not on PATH")
    home = tmp_path_factory.mktemp("tls")
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=home, check=True)
    port = ports("nats", "redis")
    nats = f"nats-server -a 127.0.0.1 -p {port['nats']} --tls --tlscert cert.pem --tlskey key.pem --user desk --pass"
    redis = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port['redis']} --tls-auth-clients no"
    redis += " --tls-cert-file cert.pem --tls-key-file key.pem --requirepass"
    with (
        running([*nats.split(), PASSWORD], home / "nats.log", port=port["nats"]),
        running([*redis.split(), PASSWORD], home / "redis.log", port=port["redis"]),
    ):
        yield port | {"ca": home / "cert.pem"}


async def refusal(opening):
    with pytest.raises(SetupError) as raised:
        async with opening:
            pass
    assert "hunter" not in str(raised.value)
    return str(raised.value)


async def test_nats_takes_tls_and_a_password(tls):
    def bus(password=QUOTED, ca=tls["ca"]):
        return open_bus(settings(nats_url=f"tls://desk:{password}@127.0.0.1:{tls['nats']}", nats_ca_file=ca), "test")

    async with bus() as connected:
        echo = await connected.client.subscribe("echo")
        await connected.client.publish("echo", b"hello")
        assert (await echo.next_msg(10)).data == b"hello"

    assert "refused the user or password" in await refusal(bus(password="hunter3"))
    assert "certificate is not trusted" in await refusal(bus(ca=None))
    assert "no PEM certificate" in await refusal(bus(ca=tls["ca"].with_name("absent.pem")))
    assert "percent-encoded" in await refusal(bus(password=PASSWORD))


async def test_nats_takes_a_token(tmp_path):
    port = ports("nats")["nats"]
    with running(["nats-server", "-a", "127.0.0.1", "-p", port, "--auth", PASSWORD], tmp_path / "log", port=port):
        async with open_bus(settings(nats_url=f"nats://{QUOTED}@127.0.0.1:{port}"), "test") as bus:
            assert bus.client.is_connected


async def test_a_tls_url_never_falls_back_to_plain_text(fenced):
    secure = settings(nats_url=f"tls://desk:hunter2@127.0.0.1:{fenced.port}")

    assert "offers no TLS" in await refusal(open_bus(secure, "test"))


async def test_redis_takes_tls_and_a_password(tls):
    def database(password=QUOTED, query=f"ssl_ca_certs={tls['ca']}"):
        return open_database(settings(redis_url=f"rediss://default:{password}@127.0.0.1:{tls['redis']}/2?{query}"))

    async with database() as connected:
        assert (await connected.redis.client_info())["db"] == 2

    assert "invalid username-password" in await refusal(database(password="hunter3"))
    assert "certificate verify failed" in await refusal(database(query=""))
    assert "ssl_ca_cert" in await refusal(database(query="ssl_ca_cert=x"))
    assert "percent-encoded" in await refusal(database(password=PASSWORD))


async def test_a_cluster_keeps_the_audit_trail_when_the_connected_server_dies(tmp_path):
    port = ports("a", "b", "c", "route-a", "route-b", "route-c")
    routes = ",".join(f"nats://127.0.0.1:{port[f'route-{name}']}" for name in "abc")
    with ExitStack() as stack:
        servers = {}
        for name in "abc":
            command = f"nats-server -n {name} -a 127.0.0.1 -p {port[name]} -js -sd {name} --user desk --pass {PASSWORD}"
            command += f" --cluster_name desk --cluster nats://127.0.0.1:{port[f'route-{name}']} --routes {routes}"
            servers[port[name]] = stack.enter_context(
                running(command.split(), tmp_path / f"{name}.log", port=port[name])
            )
        urls = ", ".join(f"nats://desk:{QUOTED}@127.0.0.1:{each}" for each in servers)
        clustered = settings(nats_url=urls, nats_replicas=3)

        async with open_bus(clustered, "test") as bus:
            await start_desk_streams(bus, clustered)
            await bus.jetstream.publish(subjects.AUDIT, b"before")
            servers[bus.client.connected_url.port].kill()

            kept = None
            async with asyncio.timeout(60):
                while kept is None:
                    await asyncio.sleep(0.25)
                    with suppress(*BUS_ERRORS):
                        await bus.jetstream.publish(subjects.AUDIT, b"after")
                        kept = await bus.jetstream.get_msg(subjects.AUDIT_STREAM, 1)

            assert kept.data == b"before" and bus.reconnected_at > 0


async def test_the_health_file_follows_the_connection(tmp_path):
    async def until_it_says(word):
        async with asyncio.timeout(20):
            while not (health.exists() and health.read_text() == f"{word}\n"):  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    port, health = ports("nats")["nats"], tmp_path / "health"
    with running(["nats-server", "-a", "127.0.0.1", "-p", port], tmp_path / "log", port=port) as server:
        async with open_bus(settings(nats_url=f"nats://127.0.0.1:{port}", health_file=health), "test"):
            await until_it_says("connected")
            server.kill()
            await until_it_says("away")
