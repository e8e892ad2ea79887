"""`switchdesk init --shop`, and how a backend's trouble reaches `doctor` and `/readyz`."""

import os
import re
import tomllib

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from router.cli.backend_trial import backend_problems
from router.cli.shop_workspace import ShopSystem
from router.cli.workspace import init_workspace
from router.contract.loading import contract_paths, load_contract
from router.errors import SetupError
from router.gateway.routes.health import _Backends
from router.language.entities import Entities
from router.settings import Settings


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop")
    init_workspace(path, ShopSystem.medusa)
    return path


@pytest.fixture(scope="module")
def contracts(workspace):
    loaded = (load_contract(path).contract for path in contract_paths(workspace))
    return {contract.name: contract for contract in loaded}


def test_it_is_read_only_private_and_without_the_demo(workspace, contracts):
    settings = tomllib.loads((workspace / "switchdesk.toml").read_text())
    assert settings.keys() == {"name", "read_only", "backends"} and settings["read_only"]
    assert (workspace / ".env").stat().st_mode & 0o777 == 0o600
    assert not (workspace / "contracts/evals").exists() and not (workspace / "examples").exists()
    said = "".join(
        contract.model_dump_json(exclude={"out_of_scope": True, "intents": {"__all__": {"examples"}}})
        for contract in contracts.values()
    )
    claims = "SO-|shipping fee is|working days|个工作日|only one return|can be (?:exch|swap)|I can (?:issue|void|set)"
    assert re.findall(claims, said) == []


def test_an_existing_env_is_never_overwritten(tmp_path):
    (tmp_path / ".env").write_text("KEPT=1")
    with pytest.raises(SetupError, match="already exists"):
        init_workspace(tmp_path, ShopSystem.shopify)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["KEPT=1"]


ORDERS = {
    "where is #1003?": "#1003",
    "1003": "#1003",
    "Where is order 7?": "#7",
    "order#1003": "#1003",
    "my order number is 12": "#12",
    "cancel 1003 and 1004 please": "#1003 #1004",
    "return 2 mugs from 1003": "#1003",
    "send order 1003 to 1200 Main St #4, Austin TX 78701": "#1003",
    "订单1003发货了吗": "#1003",
    "帮我把 1003 取消": "#1003",
    "1003到哪了": "#1003",
    "订单号：12": "#12",
}
OTHERS = [
    "2",
    "I want to order 2",
    "can I order 1200 mugs",
    "I placed my order 3 days ago",
    "return 1000 units",
    "the zip is 94107",
    "1600 Pennsylvania Ave, Apt #12",
    "I was charged 1200.50 for it",
    "it dropped from 1200 to 1000",
    "an order from 2024",
    "订单3天了还没发货",
    "把1200元退给我",
    "南京路1003号，邮编200001",
]


def test_digits_are_an_order_only_where_they_can_be_nothing_else(contracts):
    entities = Entities(contracts["orders"].entities)
    expected = ORDERS | dict.fromkeys(OTHERS, "")
    assert {text: " ".join(found.value for found in entities.find(text)) for text in expected} == expected


@pytest.mark.parametrize("status", [503, 404, 200])
async def test_only_a_backends_own_complaint_is_passed_on(tmp_path, status):
    async def ready(request):
        assert request.headers["Authorization"] == "Bearer t"
        problem = {"title": "Refused.", "detail": "The key of db.internal."}
        return web.json_response(problem, status=status, content_type="application/problem+json")

    app = web.Application()
    app.router.add_get("/readyz", ready)
    async with Server(app) as server:
        (tmp_path / ".env").write_text(f"STORE_URL={server.make_url('')}\nSTORE_TOKEN=t")
        settings = Settings(workspace=tmp_path, backends={"store": {"app": "none:none"}})
        told = await _Backends(settings).fault(), await backend_problems(settings)
    start = "The backend `store` is not ready: "
    assert told == ((f"{start}Refused.", [f"{start}The key of db.internal."]) if status == 503 else (None, []))


async def test_doctor_tries_a_copy_of_a_backend_that_is_not_running(tmp_path):
    (tmp_path / ".env").write_text("STORE_KEY=wrong")
    (tmp_path / "unready_store.py").write_text(
        "import os\nfrom fastapi.responses import JSONResponse\nfrom fastapi import FastAPI\n"
        "def create():\n"
        "    app, problem = FastAPI(), {'detail': os.environ['STORE_KEY']}\n"
        "    app.get('/readyz')(lambda: JSONResponse(problem, 503, media_type='application/problem+json'))\n"
        "    return app\n"
    )
    settings = Settings(workspace=tmp_path, backends={"store": {"app": "unready_store:create"}})
    assert await backend_problems(settings) == ["The backend `store` is not ready: wrong"]
    assert "STORE_KEY" not in os.environ
