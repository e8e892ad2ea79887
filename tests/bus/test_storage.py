import pytest
from nats.js.errors import APIError

from router.bus import subjects
from router.bus.streams import StorageProbe, start_desk_streams
from tests.deploy.test_accounts import until
from tests.deploy.test_server_faults import nats_with


async def test_an_audit_trail_that_fails_alone_is_a_fault_until_it_stores_again(tmp_path):
    async with nats_with("max_file_store: 10GB", tmp_path) as (bus, settings):
        await start_desk_streams(bus, settings)
        probe = StorageProbe(bus, settings)
        await probe.listen()
        assert await probe.fault() is None
        trail = await bus.jetstream.stream_info(subjects.AUDIT_STREAM)
        assert trail.state.messages == 0

        await bus.jetstream.publish(subjects.AUDIT, b"")
        await bus.jetstream.update_stream(trail.config.evolve(max_msgs=1, discard="new"))
        with pytest.raises(APIError):
            await bus.jetstream.publish(subjects.AUDIT, b"")
        await until(probe.fault)

        await bus.jetstream.update_stream(trail.config)
        assert await probe.fault() is None
