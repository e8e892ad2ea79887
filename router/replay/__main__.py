"""What the gateway starts for a replay: `WORKSPACE DATA_DIR`, with a trace on stdin and the result on stdout."""

import sys
from pathlib import Path

from router.errors import SetupError
from router.records.replays import Replay
from router.records.traces import Trace
from router.replay.running import replay_sealed
from router.settings import load_settings

if __name__ == "__main__":
    trace = Trace.model_validate_json(sys.stdin.buffer.read())
    try:
        result = replay_sealed(trace, load_settings(*map(Path, sys.argv[1:])))
    except SetupError as error:
        result = Replay(trace_id=trace.head.trace_id, impossible=str(error))
    sys.stdout.buffer.write(result.model_dump_json().encode())
