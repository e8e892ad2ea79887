import pytest

from router.contract.loading import load_contract
from router.models.client import Models
from router.settings import Settings
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.testing import ScriptedModel
from router.tools.registry import ToolEnvironment
from tests.specialist.depot import CONTRACT, Bench, Depot


@pytest.fixture
async def bench(request, tmp_path, monkeypatch):
    """An indirect parameter is a pair: a piece of the contract, and what replaces it."""

    async def permit(_) -> bool:
        return True

    (path := tmp_path / "parcels.yaml").write_text(CONTRACT.replace(*getattr(request, "param", ("", ""))), "utf-8")
    depot = Depot()
    around = ToolEnvironment({}, lambda reference: getattr(depot, reference.partition(":")[2]), permit, Wording())
    with ScriptedModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        models = Models(Settings())
        specialist = Specialist(load_contract(path), around, models)
        yield Bench(model, models, depot, specialist)
        await specialist.aclose()
        await models.aclose()
