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
from router.settings.guests import GuestSettings
from router.settings.mail import MailSettings
from router.settings.models import ModelTable, Tier
from router.settings.sections import (
    AdmissionLimits,
    CacheSettings,
    HandoffSettings,
    KnowledgeSettings,
    Levels,
    MemorySettings,
    PhotoLimits,
    Spending,
    ToolLimits,
    Webhook,
    WriteBurst,
)
from router.settings.shop import Shop
from router.settings.spelling import misspellings, nearest_key
from router.settings.wording import Vocabulary, Wording

DEFAULT_OPENAI_MODEL = "gpt-6-luna"
_FORMER_DEFAULT = "gpt-4.1-mini"


class Price(Strict):
    """Per million tokens."""

    input: Decimal = Field(ge=0, description="The price of a million tokens sent.")
    output: Decimal = Field(ge=0, description="The price of a million tokens written.")
    cached_input: Decimal | None = Field(None, ge=0, description="In place of `input`, for tokens read from a cache.")


class BackendApp(Strict):
    """An ASGI app in the workspace that `up` runs, unless `<NAME>_URL` is already set."""

    app: str = Field(description="An ASGI factory in the workspace, as module:name.")
    commands: str | None = Field(None, description="A Typer app, which becomes `switchdesk NAME`.")
    evals: str | None = Field(None, description="A module with the hooks `reset`, `records` and `change`.")


class DemoCustomer(Strict):
    id: str = Field(description="The customer's id.")
    note: Text = Field(description="What the demo's picker says of them.")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SWITCHDESK_", env_nested_delimiter="__", env_ignore_empty=True)

    workspace: Path = Field(Path(), description="The directory that holds contracts/.")
    data_dir: Path = Field(Path(".switchdesk"), description="Where the desk keeps its data and secrets.")
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        "Switchdesk", description="The chat's title."
    )
    health_file: Path | None = Field(None, description="Where a service writes `connected` or `away` each second.")
    hung_seconds: float = Field(30, ge=3, description="How long a process may hang before `up` restarts it.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="How much is logged.")

    nats_url: SecretStr | None = Field(None, description="NATS addresses, with commas. Unset, `up` starts a server.")
    nats_ca_file: Path | None = Field(None, description="The CA that signed the NATS servers' certificates.")
    nats_replicas: int = Field(1, ge=1, le=5, description="Copies of each stream in a cluster.")
    redis_url: SecretStr | None = Field(None, description="The Redis address. Unset, `up` starts a server.")

    jwt_secret: SecretStr | None = Field(None, min_length=32, description="Signs tokens. Unset, `up` makes one.")
    jwks_url: str | None = Field(None, description="The address of public keys to check tokens with.")
    jwt_issuer: str = Field("switchdesk", description="What a token's `iss` must be.")
    jwt_audience: str = Field("switchdesk", description="What a token's audience claim must be.")
    jwt_audience_claim: str = Field("aud", min_length=1, description="The claim that names the audience.")
    jwt_customer_claim: str = Field("sub", min_length=1, description="The claim that holds the customer's id.")
    jwt_roles_claim: str = Field("roles", min_length=1, description="The claim of roles. Dots lead into a nested one.")
    jwt_email_claim: str = Field("email", min_length=1, description="The claim that holds the customer's address.")
    guests: GuestSettings = GuestSettings()
    smtp_url: SecretStr | None = Field(None, description="The mail server, with the sender as `?from=`.")
    mail: MailSettings = MailSettings()

    model: str | None = Field(None, description="The model of every tier that names none.")
    model_small: str | None = Field(None, description="The model that routes and extracts.")
    model_medium: str | None = Field(None, description="The model that summarises.")
    model_main: str | None = Field(None, description="The model of every other step.")
    model_embedding: str | None = Field(None, description="Embeds text for documents and the cache.")
    models: ModelTable = ModelTable()
    model_seconds: float = Field(12, gt=0, description="A model call's timeout.")
    model_retries: int = Field(1, ge=0, le=5, description="Retries of a failed model call.")
    prices: dict[str, Price] = {}
    skills_first: bool = Field(True, description="False gives every new request to the agent loop.")
    local_routing: bool = Field(True, description="False has a model route every new request.")
    keep_unsure: int = Field(5_000, ge=0, le=20_000, description="Unsure messages kept for review.")

    budget: Budget = Budget()
    spending: Spending = Spending()
    levels: Levels = Levels()
    webhook: Webhook = Webhook()
    handoff: HandoffSettings = HandoffSettings()
    turn_seconds: float = Field(30, ge=1, le=600, description="A turn's deadline.")
    proposal_seconds: float = Field(900, gt=0, description="How long a proposal can be confirmed.")
    retention_days: int = Field(30, ge=1, description="How long a conversation is kept after its last turn.")
    trace_days: int = Field(30, ge=1, description="How long traces are kept.")
    trace_megabytes: int = Field(1_024, ge=2, description="How much disk traces may take.")
    audit_days: int = Field(180, ge=1, description="How long audit records are kept.")
    slots: int = Field(128, ge=1, description="Tasks that one specialist replica works on at once.")
    coordinator_slots: int = Field(2_000, ge=2, description="Turns that one coordinator works on at once.")
    queue_limit: int = Field(1_000, ge=1, description="The most tasks in one specialist's queue.")
    admission: AdmissionLimits = AdmissionLimits()
    read_only: bool = Field(False, description="Refuse every write.")
    tools: ToolLimits = ToolLimits()
    write_burst: WriteBurst = WriteBurst()
    photos: PhotoLimits = PhotoLimits()

    knowledge: KnowledgeSettings = KnowledgeSettings()
    cache: CacheSettings = CacheSettings()
    memory: MemorySettings = MemorySettings()
    shop: Shop = Shop()
    wording: Wording = Wording()
    vocabulary: Vocabulary = Vocabulary()
    suggestions: list[Text] = Field([], description="The `{en, zh}` messages that an empty chat offers.")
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
        return own or self.model or self.model_main or self.model_medium or self.model_small or self._default_model()

    def _default_model(self) -> str | None:
        """Settings that describe only the former default keep it: with no price, its successor would count as free."""
        if not os.environ.get("OPENAI_API_KEY"):
            return None
        described = self.prices.keys() | self.models.profiles.keys()
        kept = _FORMER_DEFAULT in described and DEFAULT_OPENAI_MODEL not in described
        return _FORMER_DEFAULT if kept else DEFAULT_OPENAI_MODEL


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


def given_variables(workspace: Path) -> dict[str, str]:
    """The environment less its empty variables, which count as unset."""
    return {name: value for name, value in environment(workspace).items() if value}


def setting_warnings(workspace: Path) -> list[str]:
    return [each.warning for each in misspellings(Settings, workspace / ".env")]


def failing_safe(settings: Settings, workspace: Path) -> Settings:
    """A misspelt `read_only` stops writes all the same, since a warning can go unread."""
    stops = any(each.stops_writes for each in misspellings(Settings, workspace / ".env"))
    return settings.model_copy(update={"read_only": True}) if stops else settings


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
        hints = (nearest_key(Settings, each["loc"]) for each in error.errors() if each["type"] == "extra_forbidden")
        raise SetupError(f"Bad setting in {path} or SWITCHDESK_*: {causes(error)}{''.join(hints)}") from error
    except SettingsError as error:
        raise SetupError(f"Bad SWITCHDESK_* variable (lists and tables are written as JSON): {error}") from error
    if settings.model_embedding and settings.model_for("main") is None:
        raise SetupError("An embedding model is used only beside a chat model. Set SWITCHDESK_MODEL too.")
    if os.environ.get("OPENAI_BASE_URL") and settings.model_for("main") is None:
        raise SetupError("OPENAI_BASE_URL is set but no model is named. Set SWITCHDESK_MODEL too.")
    use_vocabulary(settings.vocabulary.merged())
    settings = failing_safe(settings, root)
    return settings.model_copy(update={"workspace": root, "data_dir": (data_dir or settings.data_dir).resolve()})
