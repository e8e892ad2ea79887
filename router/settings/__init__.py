"""Settings: `SWITCHDESK_*` variables over the workspace's `.env` over its `switchdesk.toml`."""

import os
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from dotenv import dotenv_values
from pydantic import Field, SecretStr, StringConstraints, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from router.errors import SetupError, causes
from router.language.lexicon import use_vocabulary
from router.messages import Budget, Name, Strict, Text
from router.settings.models import ModelTable
from router.settings.models import Tier as Tier
from router.settings.sections import (
    AdmissionLimits,
    CacheSettings,
    HandoffSettings,
    KnowledgeSettings,
    Levels,
    MemorySettings,
    Spending,
    ToolLimits,
    Webhook,
    WriteBurst,
)
from router.settings.shop import Shop
from router.settings.wording import Vocabulary, Wording

DEFAULT_OPENAI_MODEL = "gpt-4.1-mini"


class Price(Strict):
    """Per million tokens."""

    input: Decimal = Field(ge=0)
    output: Decimal = Field(ge=0)


class BackendApp(Strict):
    """An ASGI app in the workspace that `up` runs, unless `<NAME>_URL` is already set."""

    app: str
    commands: str | None = None
    evals: str | None = None
    """A module with the hooks `reset`, `records` and `change` (docs/testing.md)."""


class DemoCustomer(Strict):
    id: str
    note: Text


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SWITCHDESK_", env_nested_delimiter="__", env_ignore_empty=True)

    workspace: Path = Path()
    data_dir: Path = Path(".switchdesk")
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = "Switchdesk"
    health_file: Path | None = None
    hung_seconds: float = Field(30, ge=3)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    nats_url: SecretStr | None = None
    nats_ca_file: Path | None = None
    nats_replicas: int = Field(1, ge=1, le=5)
    redis_url: SecretStr | None = None

    jwt_secret: SecretStr | None = Field(None, min_length=32)
    jwks_url: str | None = None
    jwt_issuer: str = "switchdesk"
    jwt_audience: str = "switchdesk"

    model: str | None = None
    model_small: str | None = None
    model_medium: str | None = None
    model_main: str | None = None
    model_embedding: str | None = None
    models: ModelTable = ModelTable()
    model_seconds: float = Field(12, gt=0)
    model_retries: int = Field(1, ge=0, le=5)
    prices: dict[str, Price] = {}
    skills_first: bool = True
    local_routing: bool = True
    keep_unsure: int = Field(5_000, ge=0, le=20_000)

    budget: Budget = Budget()
    spending: Spending = Spending()
    levels: Levels = Levels()
    webhook: Webhook = Webhook()
    handoff: HandoffSettings = HandoffSettings()
    turn_seconds: float = Field(30, ge=1, le=600)
    proposal_seconds: float = Field(900, gt=0)
    retention_days: int = Field(30, ge=1)
    trace_days: int = Field(30, ge=1)
    trace_megabytes: int = Field(1_024, ge=2)
    audit_days: int = Field(180, ge=1)
    slots: int = Field(128, ge=1)
    coordinator_slots: int = Field(2_000, ge=2)
    queue_limit: int = Field(1_000, ge=1)
    admission: AdmissionLimits = AdmissionLimits()
    read_only: bool = False
    tools: ToolLimits = ToolLimits()
    write_burst: WriteBurst = WriteBurst()

    knowledge: KnowledgeSettings = KnowledgeSettings()
    cache: CacheSettings = CacheSettings()
    memory: MemorySettings = MemorySettings()
    shop: Shop = Shop()
    wording: Wording = Wording()
    vocabulary: Vocabulary = Vocabulary()
    suggestions: list[Text] = []
    backends: dict[Name, BackendApp] = {}
    demo_customers: list[DemoCustomer] = []

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @model_validator(mode="after")
    def _budgets_keep_the_shops_day(self) -> Self:
        if self.shop.time_zone and not self.spending.time_zone:
            self.spending = self.spending.model_copy(update={"time_zone": self.shop.time_zone})
        return self

    def model_for(self, tier: Tier) -> str | None:
        """The tier's model, else the nearest one that is set. None means that the desk runs without models."""
        own = {"small": self.model_small, "medium": self.model_medium, "main": self.model_main}[tier]
        default = DEFAULT_OPENAI_MODEL if os.environ.get("OPENAI_API_KEY") else None
        return own or self.model or self.model_main or self.model_medium or self.model_small or default


def find_workspace(given: Path | None) -> Path:
    """The one given, else the current directory if it is one, else the starter that ships with the package."""
    if given := given or (Path(named) if (named := os.environ.get("SWITCHDESK_WORKSPACE")) else None):
        if not (given / "contracts").is_dir():
            raise SetupError(f"{given} has no contracts/ directory. Start a workspace with: switchdesk init {given}")
        return given.resolve()
    return Path.cwd() if Path("contracts").is_dir() else starter_workspace()


def starter_workspace() -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / "starter" if (package / "starter").is_dir() else package.parent


def environment(workspace: Path) -> dict[str, str]:
    """The process's variables over the workspace's `.env`, which is read afresh."""
    saved = dotenv_values(workspace / ".env", encoding="utf-8-sig")
    return {name: value for name, value in saved.items() if value is not None} | dict(os.environ)


def load_settings(workspace: Path | None = None, data_dir: Path | None = None) -> Settings:
    """Read the workspace's settings.

    pydantic-settings' file sources do not serve here. Its TOML source refuses the byte-order mark that Windows editors
    write, and its `.env` source exports nothing, though child processes and OpenTelemetry read these variables too.
    """
    root = find_workspace(workspace)
    path = root / "switchdesk.toml"
    try:
        os.environ.update(
            {k: v for k, v in environment(root).items() if k.startswith(("SWITCHDESK_", "OPENAI_", "OTEL_"))}
        )
        settings = Settings(**(tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SetupError(f"{path} (or .env beside it) cannot be read as UTF-8 TOML: {error}") from error
    except ValidationError as error:
        raise SetupError(f"Bad setting in {path} or SWITCHDESK_*: {causes(error)}") from error
    except SettingsError as error:
        raise SetupError(f"Bad SWITCHDESK_* variable (lists and tables are written as JSON): {error}") from error
    if settings.model_embedding and settings.model_for("main") is None:
        raise SetupError("An embedding model is used only beside a chat model. Set SWITCHDESK_MODEL too.")
    if os.environ.get("OPENAI_BASE_URL") and settings.model_for("main") is None:
        raise SetupError("OPENAI_BASE_URL is set but no model is named. Set SWITCHDESK_MODEL too.")
    use_vocabulary(settings.vocabulary.merged())
    return settings.model_copy(update={"workspace": root, "data_dir": (data_dir or settings.data_dir).resolve()})
