from contextlib import AsyncExitStack, asynccontextmanager

import pytest
import yaml
from aiohttp.test_utils import RawTestServer

from router.contract.loading import load_contract
from router.settings.wording import Wording
from router.tools.registry import Registry, ToolEnvironment
from tests.tools.backend import Backend, OneTool


@asynccontextmanager
async def serving():
    backend = Backend()
    async with RawTestServer(backend.handle, host="127.0.0.1") as server:
        backend.url = f"http://127.0.0.1:{server.port}"
        yield backend


@pytest.fixture
async def backend():
    async with serving() as backend:
        yield backend


@pytest.fixture
async def elsewhere():
    async with serving() as backend:
        yield backend


@pytest.fixture
def functions():
    """What `python:` references resolve to."""
    return {}


@pytest.fixture
async def registry_of(backend, functions):
    async def always(_):
        return True

    def build(path, permits=always):
        variables = {"BACKEND_URL": backend.url, "LOYALTY_URL": f"{backend.url}/", "SECRET": "s3cret"}
        registry = Registry(load_contract(path), ToolEnvironment(variables, functions.__getitem__, permits, Wording()))
        stack.push_async_callback(registry.close)
        return registry

    async with AsyncExitStack() as stack:
        yield build


@pytest.fixture
def tool(registry_of, tmp_path):
    """Call it with a request line and the rest of a tool's keys. Anything but a GET is a write."""

    def build(line="GET /things", *, contract=None, beside=None, permits=None, **keys):
        method, url = line.split(" ", 1)
        read = {"version": "1.0.0", "description": "A tool.", "permission": "read"}
        kind = read if method == "GET" else read | {"permission": "write", "confirm": "Go ahead?"}
        others = {name: read | spec for name, spec in (beside or {}).items()}
        document = {
            "contract": 1,
            "name": "things",
            "version": "1.0.0",
            "description": "Things.",
            "backend": {"url": "${BACKEND_URL}", "headers": {"Authorization": "Bearer ${SECRET}"}},
            "intents": {"greet": {"examples": ["hello"], "reply": "Hello."}},
            "tools": {"it": kind | {"http": {"method": method, "url": url}} | keys} | others,
        }
        path = tmp_path / "things.yaml"
        path.write_text(yaml.safe_dump(document | (contract or {}), sort_keys=False), "utf-8")
        return OneTool(registry_of(path, permits) if permits else registry_of(path))

    return build
