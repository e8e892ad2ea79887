"""A replay, top to bottom. The turn is the real one: only what it would reach is played back."""

import asyncio
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import TYPE_CHECKING

import structlog
from pydantic import ValidationError

from router.contract.loading import ContractFile, contract_paths, import_from, load_contract, manifest_of
from router.coordinator.desk import Ports
from router.coordinator.tracing import Given
from router.coordinator.turn import answer_turn, begin_turn
from router.core.conversation import Inbound
from router.dialogue.catalog import Catalog, build_catalog
from router.errors import causes
from router.knowledge.cache import Cache
from router.lessons.likeness import Phrasing
from router.lessons.syllabus import Rule, Syllabus
from router.levels.descent import MODEL_LEVELS
from router.messages import Identity, PermitRequest
from router.records.replays import Replay, departures, output_of, parsed
from router.records.traces import COORDINATOR, Head, Trace
from router.replay.ports import InProcess, NoEvents, RecordedCustomer, RecordedProposals, RecordedStaff
from router.replay.stand_ins import StandIns
from router.replay.tape import Tape
from router.settings import Settings
from router.specialist.specialist import Specialist
from router.store.leases import Lease
from router.store.levels import Admission
from router.tools.registry import ToolEnvironment

if TYPE_CHECKING:
    from router.models.client import Models

_WAYS_OUT = frozenset(
    ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "subprocess.Popen", "os.system")
)


def seal() -> None:
    """It lasts as long as the process."""

    def refuse(event: str, _: tuple[object, ...]) -> None:
        if event in _WAYS_OUT:
            raise PermissionError(f"a replay may not use {event}")

    sys.addaudithook(refuse)


def replay_sealed(trace: Trace, settings: Settings) -> Replay:
    """For a process that does nothing else afterwards: it loses the network for good, in case a skill tries it."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with redirect_stdout(sys.stderr):
        files = [load_contract(path) for path in contract_paths(settings.workspace)]
        catalog = asyncio.run(build_catalog([manifest_of(f.contract) for f in files], settings.data_dir / "cache"))
        seal()
        return asyncio.run(replay(trace, settings, files, catalog))


async def replay(trace: Trace, settings: Settings, files: list[ContractFile], catalog: Catalog) -> Replay:
    head = trace.head
    if why := _obstacle(trace, catalog):
        return Replay(trace_id=head.trace_id, impossible=why)
    stand_ins = StandIns(head.language, trace.spans)
    tape = Tape(trace.spans, stand_ins)
    try:
        given = Given.model_validate_json(tape.spans[0].input)
    except ValidationError as error:
        return Replay(trace_id=head.trace_id, impossible=f"Its input cannot be read by this release: {causes(error)}")
    held = [entry.proposal.id for entry in given.memory.open] + [each.proposal.id for each in given.confirmed]
    if given.proposal_id and given.proposal_id not in held:
        why = "It decides a proposal that was no longer open in the conversation, and so is not in the trace."
        return Replay(trace_id=head.trace_id, impossible=why)
    named = {file.contract.name: file for file in files}
    specialists = {
        n: Specialist(file, _around(settings, tape, n), _models(tape, n, given)) for n, file in named.items()
    }
    reply, wording = output_of(trace.spans, "turn").get("reply", ""), settings.wording
    in_process, customer = InProcess(specialists, tape), RecordedCustomer(head.language, tuple(stand_ins.personal))
    staff = RecordedStaff(
        present=wording.nobody_on_duty[head.language] not in reply,
        stopped=wording.writes_stopped[head.language] in reply,
    )
    ports = Ports(
        settings=settings,
        catalog=catalog,
        models=_models(tape, COORDINATOR, given),
        routes=Cache(settings.cache),
        dispatcher=in_process,
        replicas=in_process,
        proposals=RecordedProposals(given),
        controls=staff,
        tickets=staff,
        customers=customer,
        personal_details=customer,
        syllabus=_taught(tape, catalog),
    )
    _, recording = await answer_turn(begin_turn(ports, _lease(head, given), NoEvents(), given.level, settings.budget))
    spans = [stand_ins.masked(span) for span in recording.spans()]
    if failure := spans[0].error.strip().rpartition("\n")[2]:
        tape.unrecorded.append(f"the turn raised {failure}")
    return Replay(
        trace_id=head.trace_id,
        departures=departures(trace.spans, spans),
        unrecorded=tuple(tape.unrecorded),
        reply=output_of(spans, "turn").get("reply", ""),
    )


def _obstacle(trace: Trace, catalog: Catalog) -> str:
    if not trace.head.number:
        return "It is work outside a turn."
    if trace.head.withheld:
        return "It holds no text, since the customer's names and addresses could not be looked up to mask it."
    if parsed(trace.spans[0].input) is None or parsed(trace.spans[0].output) is None:
        return "Its input or its reply was too long to keep whole."
    if not any(span.kind == "route" for span in trace.spans):
        return "The bot took no part in it."
    asked = {span.name for span in trace.spans if span.kind == "request" and span.attributes.get("type") != "lookup"}
    if absent := asked - catalog.versions.keys():
        return f"This workspace has no contract for {min(absent)}."
    return ""


def _taught(tape: Tape, catalog: Catalog) -> Syllabus | None:
    """Lessons are as the trace recorded them, whatever has been taught or undone since."""
    recorded = next((parsed(span.input) for span in tape.spans if span.kind == "route"), None)
    return Syllabus(map(Rule.model_validate, recorded), Phrasing(catalog)) if recorded else None


def _around(settings: Settings, tape: Tape, specialist: str) -> ToolEnvironment:
    resolve, playback = partial(import_from, settings.workspace), partial(tape.tool, specialist)
    return ToolEnvironment(
        {}, resolve, _granted, settings.wording, settings.knowledge, settings.cache, settings.shop, playback=playback
    )


async def _granted(_: PermitRequest) -> bool:
    return True


def _models(tape: Tape, who: str, given: Given) -> "Models | None":
    if given.level not in MODEL_LEVELS:
        return None
    from router.replay.models import PlayedModels

    return PlayedModels(tape, who)


def _lease(head: Head, given: Given) -> Lease:
    inbound = Inbound(
        kind=given.kind,
        text=given.text,
        proposal_id=given.proposal_id,
        form=given.form,
        edits=given.edits,
        actor=Identity(customer=head.customer, roles=given.roles),
        trace_id=head.trace_id,
        number=head.number,
        seen=given.seen,
        accepted_ms=round(head.at * 1000),
        event=0,
    )
    return Lease(head.conversation_id, "", head.customer, given.memory, inbound, 1, Admission(), [], given.confirmed)
