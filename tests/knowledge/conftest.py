import time
from contextlib import AsyncExitStack, aclosing

import pytest

from router.contract.loading import load_contract
from router.language.text import detect_language
from router.messages import Identity, Task
from router.models.client import Models
from router.settings import Settings
from router.settings.wording import Wording
from router.specialist.specialist import Specialist
from router.tools.registry import ToolEnvironment

CONTRACT = """\
contract: 1
name: care
version: 1.0.0
description: Looking after clothes.
tools:
  search:
    version: 1.0.0
    description: Search the care guide.
    permission: read
    knowledge: care.md
  get_size: {version: 1.0.0, permission: read, python: "care:get_size"}
intents:
  guide: {examples: [how do I wash it], tool: search}
"""
GUIDE = """\
# Care
## Washing wool
Wash wool by hand at 30 degrees.
## Ironing linen
Iron linen while it is damp.
## 丝绸清洗
丝绸请用冷水手洗。
## Stock room
<!-- roles: staff -->
The stock room key hangs behind the till.
"""


@pytest.fixture
def contract(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts" / "care.md").write_text(GUIDE, "utf-8-sig")
    (path := tmp_path / "contracts" / "care.yaml").write_text(CONTRACT, "utf-8")
    return path


@pytest.fixture
async def models_of(monkeypatch):
    async def open_(environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return await stack.enter_async_context(aclosing(Models(Settings())))

    async with AsyncExitStack() as stack:
        yield open_


@pytest.fixture
def serve(contract):
    """Gives a function that asks one specialist."""

    def get_size() -> dict:
        """Their size."""
        return {"size": "XL"}

    async def ignore(_):
        return True

    def build(models=None, file=None):
        around = ToolEnvironment({}, lambda _: get_size, ignore, Wording())
        specialist = Specialist(file or load_contract(contract), around, models)

        async def ask(text, customer="ann", roles=(), **rest):
            address = {"id": "t", "coordinator": "c", "trace_id": "t", "specialist": "care", "version": "1.0.0"}
            who = {"identity": Identity(customer=customer, roles=roles), "language": detect_language(text, "en")}
            how = {"intent": "guide", "level": "agent" if models else "rules", "deadline": time.time() + 30}
            return await specialist.answer(Task(text=text, **address, **who, **how | rest), ignore)

        return ask

    return build
