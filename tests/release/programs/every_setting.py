"""Run by the released code: print a `switchdesk.toml` that gives a value to each of its settings."""

import json
import re

from router.language.placeholders import _CARRYING

import router
from router.settings import Settings

TEXT = {"en": "Hello", "zh": "您好"}
NO_DEFAULT = {
    "health_file": "health",
    "nats_url": "nats://127.0.0.1:4222",
    "nats_ca_file": "ca.pem",
    "redis_url": "redis://127.0.0.1:6379/0",
    "jwt_secret": "s" * 32,
    "jwks_url": "https://login.example.com/keys",
    **dict.fromkeys(["model", "model_small", "model_medium", "model_main", "model_embedding"], "m"),
    "models.steps": {
        **{step: {"seconds": 5} for step in ["extract", "summarise", "agent", "plan", "reflect", "judge", "embed"]},
        "route": {"tier": "small", "seconds": 5, "retries": 1, "fallback": "m", "answer_tokens": 100},
    },
    "models.profiles": {
        "m": {
            "base_url": "https://models.example.com/v1",
            "key_variable": "M_KEY",
            "response_format": "json_object",
            "strict": False,
            "tools": True,
            "stream_options": False,
            "temperature": 0.5,
            "length_key": "max_tokens",
            "answer_tokens": 100,
            "extra_body": {"top_k": 1},
        }
    },
    "prices": {"m": {"input": "0.4", "output": "1.6"}},
    "spending.time_zone": "Asia/Shanghai",
    "webhook.url": "https://hooks.example.com/desk",
    "webhook.secret": "whsec_" + "c2Vj" * 8,
    "memory.store": "agents.facts:Store",
    "shop.colour": "#17695c",
    "shop.currency": "CNY",
    "shop.time_zone": "Asia/Shanghai",
    "shop.hours": dict.fromkeys(["mon", "tue", "wed", "thu", "fri", "sat", "sun"], "09:00-18:00"),
    "shop.origins": ["https://shop.example.com"],
    "suggestions": [TEXT],
    "demo_customers": [{"id": "customer-1", "note": TEXT}],
    "backends": {
        "shop": {
            "app": "agents.shop.app:create_app",
            "commands": "agents.shop.commands:app",
            "evals": "agents.shop.evals",
        }
    },
}


def filled(value, path=()):
    """The default where there is one. A setting that has none and is not in `NO_DEFAULT` raises."""
    if value in (None, {}, []):
        return NO_DEFAULT[".".join(path)]
    return {key: filled(inner, (*path, key)) for key, inner in value.items()} if isinstance(value, dict) else value


def sentence(default):
    """The English uses every placeholder that the release allowed, and the Chinese only those that it demanded."""
    allowed = set(re.findall(r"\{(\w+)\}", default["en"] + default["zh"]))
    used = {"en": allowed, "zh": allowed & _CARRYING}
    return {language: TEXT[language] + "".join(f" {{{name}}}" for name in sorted(used[language])) for language in used}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


if __name__ == "__main__":
    settings = filled(Settings().model_dump(mode="json"))
    settings["wording"] = {key: sentence(default) for key, default in settings["wording"].items()}
    text = "".join(f"{key} = {toml(value)}\n" for key, value in settings.items())
    print(json.dumps({"toml": text, "router": router.__file__}))
