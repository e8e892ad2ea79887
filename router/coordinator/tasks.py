"""A specialist answers each part of a message, and a burst of attempts stops a conversation's writes.

The attempts ride in the conversation's memory, so counting costs no round trip. The stop is also kept
beside the memory, where an operator can lift it without the lease.
"""

import structlog

from router.bus.discovery import choose_version
from router.bus.dispatch import NoReplica, Unanswered
from router.classifier import HUMAN
from router.coordinator.desk import Turn
from router.coordinator.memory import Context, context_for, learn
from router.coordinator.proposals import without_repeats
from router.coordinator.replies import clarify, hand_off, offer_of_person
from router.core.tickets import Handoff
from router.dialogue.state import Attempts, Part, frame_for
from router.dialogue.steps import Result, Unsure, label_of
from router.language.text import clip
from router.messages import MAX_SUMMARY_CHARS, Budget, Manifest, Progress, Summary, Task

log = structlog.get_logger()


async def standing_attempts(turn: Turn) -> Attempts:
    attempts = turn.lease.memory.writes
    lifted = attempts.stopped and not await turn.desk.controls.writes_stopped(turn.lease.conversation_id)
    return Attempts() if lifted else attempts


async def stop_if_burst(turn: Turn, summary: Summary) -> Result | None:
    """Return what to say in the summary's place, if it tried to write and this conversation may no longer."""
    if not (count := max(summary.write_attempts, len(summary.drafts))):
        return None
    desk, lease, was_stopped = turn.desk, turn.lease, turn.writes.stopped
    now = lease.inbound.accepted_ms / 1000
    turn.writes = turn.writes.after(count, now, desk.settings.write_burst)
    if not turn.writes.stopped:
        return None
    if not was_stopped:
        await desk.controls.stop_writes(lease.conversation_id)
        await desk.tickets.open(
            Handoff(conversation_id=lease.conversation_id, customer=lease.customer, reason="write_burst")
        )
        log.warning("a conversation's writes were stopped", conversation_id=lease.conversation_id)
    return Result(turn.say(desk.settings.wording.writes_stopped), HUMAN, succeeded=False, usage=summary.usage)


async def answer_part(turn: Turn, part: Part, budget: Budget) -> Result:
    try:
        manifest, summary = await _summary(turn, part, budget)
    except Unanswered as error:
        log.error("a specialist did not answer", specialist=part.specialist, cause=str(error))
        text = _unavailable(turn, part)
        return Result(text, part.specialist, succeeded=False, superseded=[part.corrects] if part.corrects else [])
    if part.otherwise and not summary.understood and not summary.usage.model_calls:
        return await answer_part(turn, part.otherwise, budget)
    result = await stop_if_burst(turn, summary) or await _result(turn, part, manifest, summary)
    if part.corrects:
        result.superseded.append(part.corrects)
    return result


def _unavailable(turn: Turn, part: Part) -> str:
    return turn.say(turn.wording.unavailable, topic=turn.catalog.topic(part.specialist, turn.language))


async def _summary(turn: Turn, part: Part, budget: Budget) -> tuple[Manifest, Summary]:
    """When a version's last replica leaves, the task moves to another version."""

    def on_progress(progress: Progress) -> None:
        turn.events.add(
            "tool", specialist=part.specialist, tool=progress.tool, status=progress.status, label=progress.label
        )

    desk, lease = turn.desk, turn.lease
    while live := await desk.ready_versions(part.specialist, turn.deadline):
        able = [manifest for manifest in live if part.intent in manifest.intents] or live
        manifest = choose_version(able, lease.conversation_id, lease.memory.versions.get(part.specialist))
        context = await context_for(turn, part, manifest)
        try:
            summary = await desk.dispatcher.summary(_task(turn, part, manifest, budget, context), on_progress)
        except NoReplica:
            continue
        for draft in summary.drafts:
            card = manifest.tools.get(draft.tool)
            if card is None or card.permission != "write" or draft.tool in desk.switched_off(manifest):
                raise Unanswered("it drafted a write that it may not make")
        turn.masker.add(summary.personal)
        await learn(turn, summary.learned, manifest.remember)
        for name, count in summary.health:
            turn.meter.health[name] += count
        return manifest, summary
    raise NoReplica("it has no live replica")


def _task(turn: Turn, part: Part, manifest: Manifest, budget: Budget, context: Context) -> Task:
    desk, memory, inbound = turn.desk, turn.lease.memory, turn.lease.inbound
    return Task(
        id=desk.dispatcher.new_id(),
        coordinator=desk.dispatcher.id,
        trace_id=inbound.trace_id,
        specialist=manifest.name,
        version=manifest.version,
        identity=inbound.actor,
        language=turn.language,
        deadline=turn.deadline,
        text=part.text,
        intent=part.intent,
        prefer_skill=part.prefers_skill(skills_first=desk.settings.skills_first),
        level=turn.level,
        budget=budget,
        facts={name: value for name, value in memory.facts.items() if name in manifest.entities and not part.afresh},
        named={name: value for name, value in part.named.items() if name in manifest.entities},
        request=part.request,
        slots=part.slots,
        asked=part.asked,
        picked=part.picked,
        correcting=part.corrects is not None,
        earlier=context.earlier,
        recap=context.recap,
        recalled=context.recalled,
        personal=turn.masker.known if turn.models else (),
        switched_off=desk.switched_off(manifest),
    )


async def _result(turn: Turn, part: Part, manifest: Manifest, summary: Summary) -> Result:
    wording, request = turn.wording, part.request or clip(part.text, MAX_SUMMARY_CHARS)
    result = Result(summary.text, part.specialist, label_of(part), succeeded=summary.status in ("done", "proposed"))
    if summary.status == "handoff":
        result.text = " ".join(filter(None, (summary.text, (await hand_off(turn, "specialist")).text)))
    elif summary.status == "failed" and not summary.understood:
        own = tuple(label for label in turn.catalog.intents if label.startswith(f"{part.specialist}."))
        result = clarify(turn, Unsure(request, part.candidates or own, part.named, part.specialist))
    elif summary.status == "failed":
        result.text = _unavailable(turn, part)
    elif summary.question:
        result.question = frame_for(part, summary)
    elif summary.offers_person:
        result.question = offer_of_person(turn, summary.text)
    elif summary.drafts:
        result.proposed = [turn.propose(manifest, draft, request, turn.lease.inbound.actor) for draft in summary.drafts]
        result.text = summary.text if summary.understood else turn.say(wording.not_corrected)
        result = without_repeats(turn, result)
    result.facts, result.version, result.usage, result.level = (
        summary.facts,
        manifest.version,
        summary.usage,
        summary.level,
    )
    return result
