"""What to send to a model: what is known of its provider, and what a refusal teaches."""

import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from router.messages import Strict
from router.settings.models import Profile

Change = tuple[str, Any]
"""A field of a profile, and its new value."""

LENGTH_KEYS = ("max_tokens", "max_completion_tokens")
_ABOUT_SIZE = re.compile(r"too (?:large|long|big|small)|context|exceed|range|less than|at (?:most|least)|minimum")
_BATCH_LIMIT = re.compile(r"batch.{0,80}?(?:larger than|more than|at most|maximum|max|limit)\D{0,30}(\d{1,4})\b")
_RESPONSES = re.compile(r"v1/responses|responses api")


class _Rule(Strict):
    hosts: tuple[str, ...] = ("*",)
    models: tuple[str, ...] = ("*",)
    profile: Profile = Profile()
    note: str = ""


@cache
def _rules() -> list[_Rule]:
    rows = tomllib.loads(files(__package__).joinpath("providers.toml").read_text("utf-8"))["rule"]
    return [_Rule.model_validate(row) for row in rows]


def _rules_for(url: str, model: str) -> list[_Rule]:
    address = urlsplit(url)
    hosts = address.hostname or "", address.netloc.rpartition("@")[2].lower()
    return [
        rule
        for rule in _rules()
        if any(fnmatchcase(host, pattern) for host in hosts for pattern in rule.hosts)
        and any(fnmatchcase(model.lower(), pattern) for pattern in rule.models)
    ]


def profile_for(url: str, model: str, own: Profile) -> Profile:
    """Return the operator's own profile, with what it leaves out filled in from what is known of the provider."""
    fields: dict[str, Any] = {}
    for profile in (*(rule.profile for rule in _rules_for(url, model)), own):
        fields |= profile.model_dump(exclude_unset=True)
    return Profile(**fields)


def notes_on(url: str, model: str) -> list[str]:
    return [rule.note for rule in _rules_for(url, model) if rule.note]


def remedy(complaint: str, body: dict[str, Any], profile: Profile, own: Profile, tried: list[Change]) -> Change | None:
    """Return the next change that may get `body` accepted. What the operator's `own` profile sets is never changed."""
    fixed = own.model_fields_set | own.extra_body.keys()
    for name, value in _remedies(complaint.lower(), body, profile):
        if name not in fixed and getattr(profile, name) != value and (name, value) not in tried:
            return name, value
    return None


def _remedies(complaint: str, body: dict[str, Any], profile: Profile) -> Iterator[Change]:
    if "input" in body:
        if (limit := _BATCH_LIMIT.search(complaint)) and 0 < int(limit[1]) < profile.embedding_batch:
            yield "embedding_batch", int(limit[1])
        return
    if profile.api == "chat" and _RESPONSES.search(complaint):
        if "'none'" in complaint:
            yield "reasoning_effort", "none"
        yield "api", "responses"
        return
    # Some servers quote the whole request after the fault, so only the parameter that is named first is blamed.
    named = {name: name for name in (*profile.extra_body, "stream_options", "reasoning_effort", "response_format")}
    named |= dict.fromkeys(("json_schema", "json_object", "text.format", "strict"), "response_format")
    named |= {"reasoning.effort": "reasoning_effort", "include_usage": "stream_options"}
    named |= {name: name for name in (*LENGTH_KEYS, "temperature")}
    sent = "|".join(re.escape(word) for word, name in named.items() if name in body)
    if not sent or not (first := re.search(rf"\b(?:{sent})\b", complaint)):
        return
    match named[first[0]]:
        case name if name in profile.extra_body:
            yield "extra_body", {key: value for key, value in profile.extra_body.items() if key != name}
        case "max_tokens" | "max_completion_tokens" as name if not _ABOUT_SIZE.search(complaint):
            yield "length_key", "max_completion_tokens" if name == "max_tokens" else "max_tokens"
        case "stream_options":
            yield "stream_options", False
        case "reasoning_effort":
            yield "reasoning_effort", None
        case "response_format":
            schema = body["response_format"].get("json_schema")
            if schema and schema.get("strict") and re.search("strict|invalid schema", complaint):
                yield "strict", False
            yield "response_format", "json_object" if schema else "none"
