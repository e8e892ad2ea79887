from contextlib import AsyncExitStack

import pytest

from router.bus.accounts import password_variable
from router.bus.connection import open_bus
from router.bus.streams import start_desk_streams
from tests.deploy.servers import ports, running, settings
from tests.support.desk import ROOT

USERS = ("desk", "orders", "after_sales", "invoices", "products")


class Fenced:
    """A nats-server with the shipped accounts, and the desk's connection to it."""

    def __init__(self, port, monitor, stack):
        self.port, self.monitor, self._stack = port, monitor, stack
        self.settings = self.settings_of("desk")

    def settings_of(self, user):
        return settings(nats_url=f"nats://{user}:secret-{user}@127.0.0.1:{self.port}")

    async def connect(self, user):
        return await self._stack.enter_async_context(open_bus(self.settings_of(user), user))


@pytest.fixture
async def fenced(tmp_path):
    port, monitor = ports("client", "monitor").values()
    command = ["nats-server", "-c", ROOT / "deploy/nats-accounts.conf", "-js", "-sd", tmp_path]
    command += ["-a", "127.0.0.1", "-p", port, "-m", monitor]
    passwords = {password_variable(user): f"secret-{user}" for user in USERS}
    with running(command, tmp_path / "nats.log", passwords, port):
        async with AsyncExitStack() as stack:
            server = Fenced(port, monitor, stack)
            server.desk = await server.connect("desk")
            await start_desk_streams(server.desk, server.settings)
            yield server
