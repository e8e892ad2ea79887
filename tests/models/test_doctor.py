"""`switchdesk doctor`, against endpoints with known faults."""

import asyncio
import re
import textwrap

import pytest
import structlog
from typer.testing import CliRunner

from router.cli.main import app
from router.testing import Reply
from tests.models import strict_endpoints as mocks

CONTRACT = """
contract: 1
name: loyalty
version: 1.0.0
description: Loyalty points.
instructions: Help with points.
tools:
  get_points:
    version: 1.0.0
    description: The balance.
    permission: read
    http: {method: GET, url: "${LOYALTY_URL}/points"}
    returns: [points]
intents:
  balance:
    examples: [how many points do I have, my points balance, check my points]
    tool: get_points
    reply: {en: "You have {points}."}
  worth:
    examples: [what are they worth, worth in money, are they worth much]
    tool: get_points
    reply: {en: "{points} cents."}
"""


@pytest.fixture
def doctor(model, tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts" / "loyalty.yaml").write_text(CONTRACT)
    logging = structlog.get_config()
    yield lambda sample=0: CliRunner().invoke(app, ["doctor", f"--workspace={tmp_path}", f"--sample={sample}"])
    structlog.configure(**logging)


def capable(request):
    if request.routing:
        worth = "worth" in request.text and request.model != "scripted-small"
        return Reply.route("loyalty.worth" if worth else "loyalty.balance")
    if request.tools:
        return Reply.call("feed", animal="otter")
    return Reply.json(animal="otter") if "response_format" in request.body else "Hello."


def test_a_capable_endpoint_passes_with_nothing_to_paste(doctor, model, monkeypatch):
    monkeypatch.setenv("SWITCHDESK_MODEL_EMBEDDING", "vectors")
    model.play(capable)
    result = doctor()
    assert result.exit_code == 0 and "No problems" in result.output and "256 dimensions" in result.output
    assert not re.search(r"rejected|ignored|\[models", result.output)


def test_each_tier_is_scored_and_a_poor_router_fails(doctor, model):
    model.play(capable)
    result = doctor(sample=30)
    assert "scripted-small: 2 right, 2 wrong" in result.output and "scripted-main: 4 right, 0 wrong" in result.output
    assert result.exit_code == 1 and "scripted-small takes the route step and got 50% right" in result.output


def test_calls_that_fail_are_told_apart_from_answers_with_no_label(doctor, model):
    def script(request):
        return (Reply.error(400) if "worth" in request.text else "Sure!") if request.routing else capable(request)

    model.play(script)
    assert "0 right, 0 wrong, 2 with no label, 2 failed" in doctor(sample=30).output


@pytest.mark.parametrize("rejected", ["strict", "json_schema|max_tokens", "response_format|max_|stream_options"])
def test_the_profile_that_it_prints_cures_what_it_found(doctor, model, tmp_path, rejected):
    model.play(lambda request: Reply.error(400) if re.search(rejected, str(request.body)) else capable(request))
    result = doctor()
    assert result.exit_code == 1 and "rejects what the desk sends" in result.output
    profiles = re.findall(r"  \[models\.profiles.*\n(?:  \w+ = .*\n)+", result.output)
    (tmp_path / "switchdesk.toml").write_text(textwrap.dedent("".join(profiles)))
    cured = doctor()
    assert cured.exit_code == 0 and "[models" not in cured.output


def test_an_endpoint_that_ignores_everything_is_told_apart_from_one_that_obeys(doctor, model):
    model.play(lambda _: "On and on. " * 100)
    result = doctor()
    for feature in ("max_tokens", "json_schema", "json_object", "tools"):
        assert re.search(rf"{feature} +ignored", result.output)
    assert result.exit_code == 1 and "cannot run the agent loop" in result.output


def test_a_refused_key_is_named(doctor, model):
    model.play(lambda _: Reply.error(401))
    result = doctor(sample=30)
    assert result.exit_code == 1 and "HTTP 401: check the key" in result.output


def test_with_no_model_it_says_how_to_set_one(doctor, model, monkeypatch):
    for name in model.environment:
        monkeypatch.delenv(name)
    result = doctor()
    assert result.exit_code == 1 and "SWITCHDESK_MODEL" in result.output


@pytest.fixture
def examined(doctor, monkeypatch):
    async def examining(mock):
        async with mock.serving() as url:
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            monkeypatch.setenv("SWITCHDESK_MODEL_EMBEDDING", "vectors")
            return await asyncio.to_thread(doctor)

    return examining


@pytest.mark.parametrize(
    ("rules", "thinks", "printed"),
    [
        ((), 1_500, "No problems"),
        ((mocks.no_max_tokens, mocks.always_reasons, mocks.tools_need_no_reasoning), 0, 'api = "responses"'),
        ((mocks.ten_texts,), 0, "10 texts a request"),
    ],
)
async def test_what_the_desk_copes_with_is_no_problem(examined, rules, thinks, printed):
    result = await examined(mocks.StrictEndpoint(rules, thinks))
    assert result.exit_code == 0 and printed in result.output and "[models" not in result.output


@pytest.mark.parametrize(
    ("rule", "thinks", "printed"),
    [
        (lambda _: None, 5_000, "answer_tokens = 16000"),
        (lambda body: mocks.tools_need_no_reasoning(body) and "Bad request.", 0, 'reasoning_effort = "none"'),
        (lambda body: len(body.get("input", ())) > 10 and "Bad request.", 0, "lower embedding_batch"),
        (lambda body: "get_points" in str(body) and "Bad tool.", 0, "the tools of loyalty"),
        (lambda body: "$defs" in str(body) and "No references.", 0, "It said: No references."),
    ],
)
async def test_it_names_the_cure_or_the_real_schema_and_never_turns_tools_off(examined, rule, thinks, printed):
    result = await examined(mocks.StrictEndpoint((rule,), thinks))
    assert result.exit_code == 1 and printed in result.output and "tools = false" not in result.output
